#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace bsp {

/// The base of every exception that bsp throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in the calling program or its settings.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Another rank failed. `what()` holds that rank's message.
class RemoteError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written, or that contradicts itself.
class FileError : public Error {
 public:
  FileError(const std::string& path, const std::string& cause) : Error(path + ": " + cause) {}
  FileError(const std::string& path, std::uint64_t line, const std::string& cause)
      : FileError(path + ":" + std::to_string(line), cause) {}
};

}  // namespace bsp
