#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trace/format.hpp"

namespace bsp::detail::trace {

/// Reads one rank's trace from start to end, in constant memory. It keeps no file open, since there
/// may be more ranks than descriptors.
class TraceReader {
 public:
  /// Empty if there is no such file, or its rank died before it had written the header. Throws
  /// FileError for a trace of another build.
  [[nodiscard]] static std::optional<TraceReader> open(const std::filesystem::path& path);

  [[nodiscard]] const Header& header() const { return header_; }
  /// The next event, or none at the end. Throws FileError if the file is cut short.
  [[nodiscard]] std::optional<Event> next();
  /// That of the last event.
  [[nodiscard]] const std::string& payload() const { return payload_; }

 private:
  explicit TraceReader(std::filesystem::path path) : path_(std::move(path)) {}
  void read(char* to, std::size_t count);

  std::filesystem::path path_;
  Header header_;
  std::uint64_t position_ = 0;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::string payload_;
};

/// The traces of all ranks, in order. Throws FileError if rank 0 has none. Another rank's may be
/// missing after a crash; after a whole run, this waits a little for a shared file system, and then
/// throws.
[[nodiscard]] std::vector<std::optional<TraceReader>> open_traces(
    const std::filesystem::path& folder);

}  // namespace bsp::detail::trace
