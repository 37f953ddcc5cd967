#include "trace/assembler/trace_reader.hpp"

#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::detail::trace {

std::optional<TraceReader> TraceReader::open(const std::filesystem::path& path) {
  TraceReader reader(path);
  Header& header = reader.header_;
  if (!std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(&header), sizeof header) ||
      header.p == 0)
    return std::nullopt;
  if (header.magic != Header::own_magic)
    throw FileError(path, "is not a trace of this version of bsp");
  return reader;
}

void TraceReader::read(char* to, std::size_t count) {
  constexpr std::uint64_t buffer_bytes = 32 << 10;
  while (count > 0) {
    if (used_ == buffer_.size()) {
      buffer_.resize(std::min(buffer_bytes, header_.length - position_));
      used_ = 0;
      std::ifstream file(path_, std::ios::binary);
      file.seekg(static_cast<std::streamoff>(Header::events_offset + position_));
      if (buffer_.empty() || !file.read(buffer_.data(), std::ssize(buffer_)))
        throw FileError(path_, "is cut short");
    }
    const std::size_t part = std::min(count, buffer_.size() - used_);
    std::memcpy(to, &buffer_[used_], part);
    to += part;
    count -= part;
    used_ += part;
    position_ += part;
  }
}

std::optional<Event> TraceReader::next() {
  if (position_ == header_.length) return std::nullopt;
  Event event;
  read(reinterpret_cast<char*>(&event), sizeof event);
  if (event.has_payload()) {
    if (event.bytes > header_.length - position_) throw FileError(path_, "is damaged");
    payload_.resize(event.bytes);
    read(payload_.data(), payload_.size());
  }
  return event;
}

std::vector<std::optional<TraceReader>> open_traces(const std::filesystem::path& folder) {
  std::optional<TraceReader> first = TraceReader::open(folder / "0");
  if (!first) throw FileError(folder, "holds no trace of rank 0");
  const int p = first->header().p;
  // If rank 0 has come to MPI_Finalize, the others may still be on their way.
  const bool has_first_finished = first->header().is_finished;
  int tries_left = has_first_finished ? 50 : 0;
  std::vector<std::optional<TraceReader>> traces;
  traces.push_back(std::move(first));
  int missing_rank = 0;
  bool are_others_finished = true;
  for (int rank = 1; rank < p; ++rank) {
    const std::filesystem::path path = folder / std::to_string(rank);
    std::optional<TraceReader> trace = TraceReader::open(path);
    for (; !trace && tries_left > 0; --tries_left) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      trace = TraceReader::open(path);
    }
    if (trace && trace->header().p != p) trace.reset();
    if (!trace && missing_rank == 0) missing_rank = rank;
    are_others_finished = are_others_finished && (!trace || trace->header().is_finished);
    traces.push_back(std::move(trace));
  }
  if (missing_rank > 0 && has_first_finished && are_others_finished) {
    throw FileError(folder,
                    fmt::format("has no trace of rank {}; all ranks must be recorded, into a "
                                "file system that their hosts share",
                                missing_rank));
  }
  return traces;
}

}  // namespace bsp::detail::trace
