#pragma once

#include <vector>

#include "cost/ledger_writer/traffic_counter.hpp"
#include "runtime/requests/registry.hpp"

namespace bsp::detail {

/// A sync is `split` if the program goes on between its start and its wait. It then sends all that
/// it can at the start, and none of it from the program's memory.
enum class SyncMode : std::uint8_t { blocking, split };

/// The streams that hold this superstep's requests. A sync visits these and no others.
class Outbox {
 public:
  /// See Transport::rendezvous_threshold_bytes.
  Outbox(int rank, std::size_t rendezvous_threshold_bytes)
      : rank_(rank), rendezvous_threshold_bytes_(rendezvous_threshold_bytes) {}

  /// Both return the open stream for that container and rank, with room for one more short record.
  Stream& writes_to(Container& container, int rank) {
    return prepare(container.write_streams.stream_to(rank, container.endpoint->writes));
  }
  Stream& reads_from(Container& container, int rank) {
    return prepare(container.read_streams.stream_to(rank, container.endpoint->reads));
  }

  /// Whether `bytes`, which must stay valid until the sync, should be sent by
  /// `Transport::rendezvous`.
  [[nodiscard]] bool goes_directly(int rank, Bytes bytes) const {
    return bytes.size() >= rendezvous_threshold_bytes_ && rank != rank_;
  }
  /// Both append a `Form::direct_range` record, whose values travel by rendezvous.
  void put_directly(Stream& stream, Range range, Bytes values);
  void get_directly(Stream& stream, Range range, MutableBytes into);

  /// Called at the end of a block, when its local variables are gone. Drops the streams of
  /// destroyed containers that would access the program's memory: those with gets or unbuffered
  /// puts. With `tells_targets`, the target of dropped puts is sent a
  /// `SectionKind::dropped_writes`.
  void drop_dangling(const Registry& registry, bool tells_targets);

  /// Finishes the streams, and returns the segments to send to other ranks, sorted by rank. A
  /// rank's segment of `collective` follows its streams.
  [[nodiscard]] std::span<const Segment> seal(std::span<const Segment> collective, SyncMode mode);
  /// After `seal`: takes the streams away from their containers, which can then begin new ones in
  /// another Outbox.
  void detach_streams();
  /// The open streams. After `seal` they are sorted by rank, then by first use.
  [[nodiscard]] std::span<Stream* const> streams() const { return streams_; }
  /// After `seal`: whether the sync needs nothing from the outbox beyond the segments. That is so
  /// if there are no gets, no requests to this rank itself, and no rendezvous writes.
  [[nodiscard]] bool is_all_in_segments() const {
    return !reads_remotely_ && !has_own_ && direct_writes_.issued.empty();
  }
  [[nodiscard]] bool reads_remotely() const { return reads_remotely_; }
  /// After `seal`: the rendezvous transfers, in the order in which their targets read the records.
  [[nodiscard]] std::span<const Segment> direct_writes() const { return direct_writes_.sorted; }
  [[nodiscard]] std::span<const RecvSegment> direct_reads() const { return direct_reads_.sorted; }
  [[nodiscard]] bool has_reads() const {
    return std::ranges::any_of(streams_, &Stream::is_reading);
  }
  void count(TrafficCounter& counter) const;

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
    /// Removes the transfers of `stream`, and returns whether there were any.
    bool drop(const Stream* stream);
    void clear() {
      issued.clear();
      sorted.clear();
    }
  };

  struct DetachedStream {
    Stream stream;
    StreamTail tail;
  };

  Stream& prepare(Stream& stream);
  void add_collective(std::span<const Segment> collective);

  int rank_;
  std::size_t rendezvous_threshold_bytes_;
  std::vector<Stream*> streams_;
  StreamMemory memory_;
  DirectList<Segment> direct_writes_;
  DirectList<RecvSegment> direct_reads_;
  std::vector<Segment> segments_;
  Buffer collective_headers_;
  std::vector<DetachedStream> detached_;
  bool reads_remotely_ = false;
  bool has_own_ = false;
};

}  // namespace bsp::detail
