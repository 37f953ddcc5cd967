#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace bsp {

/// The base class of bsp's exceptions.
///
///     try {
///       env.spawn([](bsp::World& world) { world.abort("no convergence"); });
///     } catch (const bsp::Error& error) {
///       std::cerr << error.what() << '\n';  // reached only if the application started MPI
///     }
///
/// In a standalone program a failure never leaves `spawn`: bsp prints it and ends the job with
/// status 1. See Environment.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in the calling program or its settings. The checks are made in release builds too.
///
///     bsp::Var<int> cell(world);
///     try {
///       cell.put(world.size(), 1);  // there is no such rank
///     } catch (const bsp::UsageError& error) { world.log(error.what()); }
///
/// If a call such as `put` throws it, nothing has changed and the World can still be used. If a
/// sync throws it, the World has failed, and every later sync throws too.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Thrown by a sync or a collective when another rank has failed. `what()` is that rank's message.
///
///     try {
///       world.sync();
///     } catch (const bsp::RemoteError& error) {
///       world.log("giving up: ", error.what());
///       throw;  // the World stays failed
///     }
class RemoteError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, or its contents are invalid. `what()` has the form "path:
/// cause" or "path:line: cause".
///
///     try {
///       std::ifstream file = bsp::open_text_file("a.mtx");
///     } catch (const bsp::FileError& error) { std::cerr << error.what() << '\n'; }
class FileError : public Error {
 public:
  /// Makes the message "path: cause", for a fault of the whole file.
  FileError(const std::string& path, const std::string& cause) : Error(path + ": " + cause) {}
  /// Makes the message "path:line: cause", for a fault in one line.
  FileError(const std::string& path, std::uint64_t line, const std::string& cause)
      : FileError(path + ":" + std::to_string(line), cause) {}
};

}  // namespace bsp
