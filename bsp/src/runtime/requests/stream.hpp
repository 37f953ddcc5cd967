#pragma once

#include <memory>
#include <vector>

#include "runtime/requests/stream_memory.hpp"
#include "runtime/requests/wire_format.hpp"

namespace bsp::detail {

/// What the streams of one table have in common.
struct StreamFormat {
  std::uint64_t container_id;
  SectionKind kind;
  std::size_t short_record_bytes;
  std::size_t element_bytes;
};

/// One superstep's requests of one kind, from one container to one rank. Inlined code appends short
/// records through the StreamTail without calling this class, so their number is derived from the
/// length.
///
/// A stream of reads also keeps the destinations of the results, in a second buffer. The tail's
/// limit leaves twice as much room for destinations as for records, so that one test covers both.
class Stream {
 public:
  explicit Stream(const StreamFormat& format) : format_(format) {}

  /// Points the stream at its tail, whenever that moves to another slot of the StreamTable.
  void attach(StreamTail& tail) { tail_ = &tail; }
  [[nodiscard]] const StreamTail& tail() const { return *tail_; }
  [[nodiscard]] int rank() const { return tail_->rank; }
  [[nodiscard]] std::byte* end() const { return tail_->cursor; }

  [[nodiscard]] const StreamFormat& format() const { return format_; }
  [[nodiscard]] bool is_open() const { return end() != nullptr; }
  [[nodiscard]] bool is_reading() const { return format_.kind == SectionKind::reads; }
  [[nodiscard]] bool has_splices() const { return bytes_->has_splices(); }

  /// Starts the superstep's requests, with room for a short record.
  void open(StreamMemory& memory) {
    open_order_ = memory.lent_count();
    kind_ = format_.kind;
    bytes_ = &memory.lend();
    if (is_reading()) destinations_ = &memory.lend().copied();
    bytes_->copied().resize(sizeof(SectionHeader));
    make_room(0);
  }
  /// Marks a reopened, empty stream as standing for writes that could not be sent.
  void mark_as_dropped() { kind_ = SectionKind::dropped_writes; }
  /// A number that increases in the order in which the superstep's streams were opened.
  [[nodiscard]] std::size_t open_order() const { return open_order_; }

  /// Makes room, so that appending `size_bytes` cannot fail.
  void reserve(std::size_t size_bytes) {
    update_sizes();
    make_room(size_bytes);
  }
  std::byte* append_short();
  /// `payload_bytes` and `requests` are what the ledger counts for the record.
  std::byte* append_long(std::size_t size_bytes, std::size_t payload_bytes, std::size_t requests);
  /// Appends `bytes` to the last long record without copying them. They must last until the sync.
  void splice(Bytes bytes);
  /// Copies those bytes after all.
  void copy_splices();
  /// Appends a `Form::direct_range`.
  void append_direct(Range range);
  /// Stores where the result of the last appended get is to be written.
  template <class T>
  void push_destination(const T& destination) {
    tail_->destination = store(tail_->destination, destination);
  }

  /// Writes the section header. Call it after the last append, and before the functions below.
  void seal() {
    if (is_reading()) [[unlikely]]
      append_reply_length();
    update_sizes();
    store(bytes_->copied().data(),
          SectionHeader(format_.container_id, kind_, bytes_->size() - sizeof(SectionHeader)));
  }
  /// Appends the stream's bytes to `segments`, for sending.
  void gather(std::vector<Segment>& segments) const {
    if (has_splices()) {
      bytes_->gather(rank(), segments);
    } else {
      segments.push_back({rank(), bytes_->copied().bytes()});
    }
  }
  /// Returns the section that is sent in place of a queue's stream whose messages follow by
  /// `Transport::rendezvous`.
  [[nodiscard]] Bytes direct_header();
  /// The records, without the section header. They are complete only if there are no splices.
  [[nodiscard]] Bytes records() const {
    return bytes_->copied().bytes().subspan(sizeof(SectionHeader));
  }
  [[nodiscard]] Bytes destinations() const { return destinations_->bytes(); }
  [[nodiscard]] std::size_t payload_bytes() const {
    return long_payload_bytes_ + (short_count() * format_.element_bytes);
  }
  [[nodiscard]] std::size_t requests() const { return long_requests_ + short_count(); }
  /// Like `requests`, but also valid before `seal`.
  [[nodiscard]] std::size_t requests_so_far() {
    update_sizes();
    return requests();
  }

  /// Forgets the requests, and lets go of the buffers.
  void close() {
    update_sizes();
    tail_->cursor = nullptr;
    tail_->limit = nullptr;
    long_bytes_ = 0;
    long_payload_bytes_ = 0;
    long_requests_ = 0;
    direct_bytes_ = 0;
  }

 private:
  struct DirectHeader {
    SectionHeader header;
    std::uint64_t size_bytes;
  };

  [[nodiscard]] std::size_t short_count() const {
    return (records().size() - long_bytes_) / format_.short_record_bytes;
  }
  /// Updates the sizes of the buffers from the tail's cursors, which inlined code advances.
  void update_sizes() {
    bytes_->copied().resize(end() - bytes_->copied().data());
    if (is_reading()) destinations_->resize(tail_->destination - destinations_->data());
  }
  void make_room(std::size_t size_bytes) {
    Buffer& buffer = bytes_->copied();
    buffer.reserve(buffer.size() + std::max(size_bytes, format_.short_record_bytes));
    if (is_reading()) [[unlikely]] {
      make_room_with_destinations(size_bytes);
    } else {
      point_tail(buffer.capacity() - buffer.size());
    }
  }
  void make_room_with_destinations(std::size_t size_bytes);
  void point_tail(std::size_t room_bytes) {
    tail_->cursor = bytes_->copied().data() + bytes_->copied().size();
    tail_->limit = tail_->cursor + room_bytes - format_.short_record_bytes + 1;
  }
  void append_reply_length();

  StreamFormat format_;
  StreamTail* tail_ = nullptr;
  GatherBuffer* bytes_ = nullptr;
  Buffer* destinations_ = nullptr;
  std::size_t open_order_ = 0;
  SectionKind kind_{};
  std::size_t long_bytes_ = 0;
  std::size_t long_payload_bytes_ = 0;
  std::size_t long_requests_ = 0;
  std::size_t direct_bytes_ = 0;
  DirectHeader direct_header_{};
};

/// A hash table of the streams of one container and kind, by rank. Streams are made on first use,
/// so its size depends on the number of ranks addressed, not on p.
class StreamTable {
 public:
  explicit StreamTable(const StreamFormat& format) : format_(format) {}

  /// Returns the stream to `rank`, making it if need be. Updates `view`, through which inlined code
  /// reads this table, so that its first probe finds that stream.
  [[nodiscard]] Stream& stream_to(int rank, TailTable& view) {
    const StreamTail& tail = view.first_probe(rank);
    return tail.rank == rank ? stream_of(tail) : find_or_add(rank, view);
  }

 private:
  [[nodiscard]] Stream& stream_of(const StreamTail& tail) const { return *streams_[tail.stream]; }
  [[nodiscard]] Stream& find_or_add(int rank, TailTable& view);
  [[nodiscard]] StreamTail& slot_of(int rank);
  void grow();

  StreamFormat format_;
  std::vector<StreamTail> slots_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace bsp::detail
