#pragma once

#include <vector>

#include "runtime/flow.hpp"
#include "runtime/registry.hpp"

namespace bsp::detail {

/// The streams that hold this superstep's requests. A sync visits these and no others.
class Outbox {
 public:
  /// `least_direct_bytes` is the transport's `least_moved_bytes`.
  Outbox(int rank, std::size_t least_direct_bytes)
      : rank_(rank), least_direct_bytes_(least_direct_bytes) {}

  /// The stream has room for one more short record.
  Stream& writes_to(Container& container, int rank) {
    return prepare(container.write_streams.stream_to(rank, container.endpoint->writes));
  }
  Stream& reads_from(Container& container, int rank) {
    return prepare(container.read_streams.stream_to(rank, container.endpoint->reads));
  }

  /// Whether bytes that may stay where they are until the sync should go by `Transport::move`.
  [[nodiscard]] bool goes_directly(int rank, Bytes bytes) const {
    return bytes.size() >= least_direct_bytes_ && rank != rank_;
  }
  void put_directly(Stream& stream, Range range, Bytes values);
  void get_directly(Stream& stream, Range range, MutableBytes into);

  /// At the end of a block its locals are gone. Forgets the requests of destroyed containers that
  /// would touch the program's memory: gets and unbuffered puts. With `tells_targets`, those of the
  /// puts get a `SectionKind::dropped_writes`.
  void drop_dangling(const Registry& registry, bool tells_targets);

  /// Turns the streams into pieces for other ranks, each followed by its piece of a collective.
  [[nodiscard]] std::span<const Piece> seal(std::span<const Piece> collective);
  /// After `seal`: in order of rank, then of first use.
  [[nodiscard]] std::span<Stream* const> streams() const { return streams_; }
  /// Whether the pieces are all that the sync needs of it.
  [[nodiscard]] bool is_all_in_pieces() const {
    return !reads_remotely_ && !has_own_ && direct_writes_.issued.empty();
  }
  [[nodiscard]] bool reads_remotely() const { return reads_remotely_; }
  /// After `seal`: in the order in which their targets meet the records.
  [[nodiscard]] std::span<const Piece> direct_writes() const { return direct_writes_.sorted; }
  [[nodiscard]] std::span<const Landing> direct_reads() const { return direct_reads_.sorted; }
  [[nodiscard]] bool has_reads() const {
    return std::ranges::any_of(streams_, &Stream::is_reading);
  }
  void count(Flow& flow) const;

  [[nodiscard]] bool empty() const { return streams_.empty(); }
  void clear();
  /// Gives back the memory that no superstep has needed since the last call.
  void trim() { memory_.trim(); }

 private:
  template <class Message>
  struct DirectList {
    std::vector<std::pair<const Stream*, Message>> issued;
    std::vector<Message> sorted;

    void sort();
    /// Returns whether the stream had any.
    bool drop(const Stream* stream);
    void clear() {
      issued.clear();
      sorted.clear();
    }
  };

  Stream& prepare(Stream& stream);
  void add_collective(std::span<const Piece> collective);

  int rank_;
  std::size_t least_direct_bytes_;
  std::vector<Stream*> streams_;
  StreamMemory memory_;
  DirectList<Piece> direct_writes_;
  DirectList<Landing> direct_reads_;
  std::vector<Piece> pieces_;
  Buffer collective_headers_;
  bool reads_remotely_ = false;
  bool has_own_ = false;
};

}  // namespace bsp::detail
