#pragma once

#include <memory>
#include <vector>

#include "runtime/records.hpp"
#include "runtime/stream_memory.hpp"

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
///
/// A stream of reads also keeps their landings, which say where the results go. The lane's limit
/// leaves twice as much room for those as for records, so that one test serves for both.
class Stream {
 public:
  explicit Stream(const StreamFormat& format) : format_(format) {}

  /// Follows its lane to a place in the table.
  void attach(Lane& lane) { lane_ = &lane; }
  [[nodiscard]] int rank() const { return lane_->rank; }
  [[nodiscard]] std::byte* end() const { return lane_->cursor; }

  [[nodiscard]] const StreamFormat& format() const { return format_; }
  [[nodiscard]] bool is_open() const { return end() != nullptr; }
  [[nodiscard]] bool is_reading() const { return format_.kind == SectionKind::reads; }
  [[nodiscard]] bool has_splices() const { return bytes_->has_splices(); }

  /// Starts the superstep's requests, with room for a short record.
  void open(StreamMemory& memory) {
    place_ = memory.lent_count();
    kind_ = format_.kind;
    bytes_ = &memory.lend();
    if (is_reading()) landings_ = &memory.lend().copied();
    bytes_->copied().resize(sizeof(SectionHeader));
    make_room(0);
  }
  /// For a stream that has been opened again in place of writes that cannot be sent.
  void mark_as_dropped() { kind_ = SectionKind::dropped_writes; }
  /// Rises in the order in which a superstep opens its streams.
  [[nodiscard]] std::size_t place() const { return place_; }

  /// Makes room, so that appending `size_bytes` cannot fail.
  void reserve(std::size_t size_bytes) {
    catch_up();
    make_room(size_bytes);
  }
  std::byte* append_short();
  /// `payload_bytes` and `requests` are what the ledger counts for the record.
  std::byte* append_long(std::size_t size_bytes, std::size_t payload_bytes, std::size_t requests);
  /// Ends the last long record with bytes that stay where they are.
  void splice(Bytes bytes);
  /// Appends a `Form::direct_range`.
  void append_direct(Range range);
  /// For the record that was appended last.
  template <class T>
  void push_landing(const T& landing) {
    lane_->landing = store(lane_->landing, landing);
  }

  /// Writes the section header. Call it before any of the rest.
  void seal() {
    if (is_reading()) [[unlikely]]
      append_reply_length();
    catch_up();
    store(bytes_->copied().data(),
          SectionHeader(format_.container_id, kind_, bytes_->size() - sizeof(SectionHeader)));
  }
  void gather(std::vector<Piece>& pieces) const {
    if (has_splices()) {
      bytes_->gather(rank(), pieces);
    } else {
      pieces.push_back({rank(), bytes_->copied().bytes()});
    }
  }
  /// For a queue's stream whose records are to follow by `Transport::move`: what goes in its place.
  [[nodiscard]] Bytes herald();
  /// Of a stream without splices.
  [[nodiscard]] Bytes records() const {
    return bytes_->copied().bytes().subspan(sizeof(SectionHeader));
  }
  [[nodiscard]] Bytes landings() const { return landings_->bytes(); }
  [[nodiscard]] std::size_t payload_bytes() const {
    return long_payload_bytes_ + (short_count() * format_.element_bytes);
  }
  [[nodiscard]] std::size_t requests() const { return long_requests_ + short_count(); }
  /// The same before `seal`.
  [[nodiscard]] std::size_t requests_so_far() {
    catch_up();
    return requests();
  }

  /// Forgets the requests, and lets go of the buffers.
  void close() {
    catch_up();
    lane_->cursor = nullptr;
    lane_->limit = nullptr;
    long_bytes_ = 0;
    long_payload_bytes_ = 0;
    long_requests_ = 0;
    direct_bytes_ = 0;
  }

 private:
  struct Herald {
    SectionHeader header;
    std::uint64_t size_bytes;
  };

  [[nodiscard]] std::size_t short_count() const {
    return (records().size() - long_bytes_) / format_.short_record_bytes;
  }
  /// Tells the buffers where the lane's cursors are.
  void catch_up() {
    bytes_->copied().set_size(end() - bytes_->copied().data());
    if (is_reading()) landings_->set_size(lane_->landing - landings_->data());
  }
  void make_room(std::size_t size_bytes) {
    Buffer& buffer = bytes_->copied();
    buffer.reserve(buffer.size() + std::max(size_bytes, format_.short_record_bytes));
    if (is_reading()) [[unlikely]] {
      make_room_with_landings(size_bytes);
    } else {
      point_lane(buffer.capacity() - buffer.size());
    }
  }
  void make_room_with_landings(std::size_t size_bytes);
  void point_lane(std::size_t room_bytes) {
    lane_->cursor = bytes_->copied().data() + bytes_->copied().size();
    lane_->limit = lane_->cursor + room_bytes - format_.short_record_bytes + 1;
  }
  void append_reply_length();

  StreamFormat format_;
  Lane* lane_ = nullptr;
  GatherBuffer* bytes_ = nullptr;
  Buffer* landings_ = nullptr;
  std::size_t place_ = 0;
  SectionKind kind_{};
  std::size_t long_bytes_ = 0;
  std::size_t long_payload_bytes_ = 0;
  std::size_t long_requests_ = 0;
  std::size_t direct_bytes_ = 0;
  Herald herald_{};
};

/// The streams of one container and kind, made on first use. Its size follows the number of ranks
/// that were addressed, not p.
class StreamTable {
 public:
  explicit StreamTable(const StreamFormat& format) : format_(format) {}

  /// Keeps `view`, which inlined code has of this table, up to date, and makes its first probe
  /// find the stream.
  [[nodiscard]] Stream& stream_to(int rank, Lanes& view) {
    const Lane& lane = view.first_probe(rank);
    return lane.rank == rank ? stream_of(lane) : find_or_add(rank, view);
  }

 private:
  [[nodiscard]] Stream& stream_of(const Lane& lane) const { return *streams_[lane.stream]; }
  [[nodiscard]] Stream& find_or_add(int rank, Lanes& view);
  [[nodiscard]] Lane& slot_of(int rank);
  void grow();

  StreamFormat format_;
  std::vector<Lane> slots_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace bsp::detail
