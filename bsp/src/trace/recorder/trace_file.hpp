#pragma once

#include <cstring>
#include <memory>
#include <string>

#include <bsp/core/bytes.hpp>

#include "trace/format.hpp"

namespace bsp::detail::trace {

/// One rank's trace. It is written through a window that moves along the file, so that it takes
/// constant memory, costs no system call an event, and survives any death of the process.
class TraceFile {
 public:
  /// Throws std::system_error if the file cannot be made, or another process is writing it.
  explicit TraceFile(std::string path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  [[nodiscard]] Header& header() { return *header_; }
  [[nodiscard]] bool is_whole() const { return !has_failed_; }

  /// Appends whole events. Returns whether that took system calls. If the disk is full it warns
  /// once, and writes no more.
  bool append(Bytes events) {
    if (events.size() >= room_) [[unlikely]] {
      append_across_windows(events);
      return true;
    }
    copy(events);
    header_->length += events.size();
    return false;
  }

 private:
  static constexpr std::size_t window_bytes = std::size_t{256} << 10;

  void copy(Bytes bytes) {
    std::memcpy(window_ + (window_bytes - room_), bytes.data(), bytes.size());
    room_ -= bytes.size();
  }
  void append_across_windows(Bytes events);
  /// Extends the file by so many bytes, and maps them. Throws std::system_error.
  [[nodiscard]] void* map_more(std::size_t bytes);

  std::string path_;
  int descriptor_;
  std::size_t file_bytes_ = 0;
  Header* header_ = nullptr;
  std::byte* window_ = nullptr;
  std::size_t room_ = 0;
  bool has_failed_ = false;
};

}  // namespace bsp::detail::trace
