#pragma once

#include <memory>
#include <vector>

#include "runtime/gather_buffer.hpp"
#include "runtime/records.hpp"

namespace bsp::detail {

/// What the streams of one table have in common.
struct StreamFormat {
  std::uint64_t container_id;
  SectionKind kind;
  std::size_t short_record_bytes;
  std::size_t element_bytes;
};

/// One superstep's requests of one kind, from one container to one rank.
/// Inlined code appends short records unseen; their number follows from the length.
class Stream {
 public:
  explicit Stream(const StreamFormat& format) : format_(format) {}

  /// Follows its lane to a place in the table.
  void attach(Lane& lane) { lane_ = &lane; }
  [[nodiscard]] int rank() const { return lane_->rank; }
  [[nodiscard]] std::byte* end() const { return lane_->cursor; }

  [[nodiscard]] const StreamFormat& format() const { return format_; }
  [[nodiscard]] bool is_open() const { return end() != nullptr; }
  [[nodiscard]] bool has_splices() const { return bytes_.has_splices(); }

  /// Makes room, so that appending `size_bytes` cannot fail. Opens the stream if it is closed.
  void reserve(std::size_t size_bytes) {
    Buffer& buffer = written();
    buffer.reserve(buffer.size() + std::max(size_bytes, format_.short_record_bytes));
    lane_->cursor = buffer.data() + buffer.size();
    lane_->limit = buffer.data() + (buffer.capacity() - format_.short_record_bytes + 1);
  }
  std::byte* append_short();
  /// `payload_bytes` and `requests` are what the ledger counts for the record.
  std::byte* append_long(std::size_t size_bytes, std::size_t payload_bytes, std::size_t requests);
  /// Ends the last long record with bytes that stay where they are.
  void splice(Bytes bytes);

  /// Writes the section header. Call it before any of the next four.
  void seal() {
    std::byte* start = written().data();
    store(start,
          SectionHeader(format_.container_id, format_.kind, bytes_.size() - sizeof(SectionHeader)));
  }
  void gather(std::vector<Piece>& pieces) const {
    if (has_splices()) {
      bytes_.gather({}, bytes_.end(), rank(), pieces);
    } else {
      pieces.push_back({rank(), bytes_.copied().bytes()});
    }
  }
  /// Of a stream without splices.
  [[nodiscard]] Bytes records() const {
    return bytes_.copied().bytes().subspan(sizeof(SectionHeader));
  }
  [[nodiscard]] std::size_t payload_bytes() const {
    return long_payload_bytes_ + (short_count() * format_.element_bytes);
  }
  [[nodiscard]] std::size_t requests() const { return long_requests_ + short_count(); }

  /// Forgets the requests, and keeps the memory.
  void close() {
    lane_->cursor = nullptr;
    lane_->limit = nullptr;
    bytes_.clear();
    long_bytes_ = 0;
    long_payload_bytes_ = 0;
    long_requests_ = 0;
  }

 private:
  [[nodiscard]] std::size_t short_count() const {
    return (records().size() - long_bytes_) / format_.short_record_bytes;
  }
  /// The buffer, caught up with the cursor.
  Buffer& written() {
    Buffer& buffer = bytes_.copied();
    buffer.resize(is_open() ? end() - buffer.data() : sizeof(SectionHeader));
    return buffer;
  }

  StreamFormat format_;
  Lane* lane_ = nullptr;
  GatherBuffer bytes_;
  std::size_t long_bytes_ = 0;
  std::size_t long_payload_bytes_ = 0;
  std::size_t long_requests_ = 0;
};

/// The streams of one container and kind, made on first use. Its size follows the number of ranks
/// that were addressed, not p.
class StreamTable {
 public:
  explicit StreamTable(const StreamFormat& format) : format_(format) {}

  /// Keeps `view`, which inlined code has of this table, up to date, and makes its first probe
  /// find the stream.
  [[nodiscard]] Stream& stream_to(int rank, Lanes& view) {
    Stream* stream = view.first_probe(rank).stream;
    return stream != nullptr && stream->rank() == rank ? *stream : find_or_add(rank, view);
  }

 private:
  [[nodiscard]] Stream& find_or_add(int rank, Lanes& view);
  [[nodiscard]] Lane& slot_of(int rank);
  void grow();

  StreamFormat format_;
  std::vector<Lane> slots_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace bsp::detail
