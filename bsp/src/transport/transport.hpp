#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

#include <bsp/core/bytes.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/core/function_ref.hpp>

#include "transport/links.hpp"

// The interface between the runtime and the transports. Its basic operation is the exchange: a
// barrier that also delivers point-to-point messages, a control word, and one share from each rank
// to all ranks.

namespace bsp::detail {

class NeighbourTransport;
class RootChannel;

/// The control word, which an exchange merges over all ranks. All ranks get the same `flags`.
struct Control {
  static constexpr std::int32_t nobody = std::numeric_limits<std::int32_t>::max();
  /// Set by `merge` when signatures differ. The higher bits of `flags` are the caller's.
  static constexpr std::uint32_t mismatch = 1;

  std::uint32_t signature = 0;
  std::uint32_t flags = 0;
  /// The lowest rank that has failed. That rank's share holds its error message.
  std::int32_t failed_rank = nobody;
  /// A logical time. Every rank learns the maximum.
  std::uint32_t order = 0;

  void merge(const Control& other) {
    flags |= other.flags | (signature == other.signature ? 0 : mismatch);
    failed_rank = std::min(failed_rank, other.failed_rank);
    order = std::max(order, other.order);
  }
  [[nodiscard]] bool failed() const { return failed_rank != nobody; }
  [[nodiscard]] bool is_ok() const { return !failed() && (flags & mismatch) == 0; }
};

/// Bytes to send to `rank`, or received from it.
struct Segment {
  int rank;
  Bytes bytes;
};

/// A buffer for receiving bytes from `rank`.
struct RecvSegment {
  int rank;
  MutableBytes bytes;
};

/// Bytes that all ranks receive: one rank's contribution, or the reduced value of the `rank_count`
/// ranks from `first_rank` on.
struct Share {
  int first_rank;
  int rank_count;
  Bytes bytes;
};

/// What a rank sends in one exchange. The bytes must not change until `collect` returns true.
struct Outbound {
  Control control{};
  /// Sorted by rank. None may be empty or addressed to the sender. The segments for one rank arrive
  /// concatenated, as one message.
  std::span<const Segment> segments{};
  Bytes share{};
  /// If set, shares may be reduced in transit, along the tree of reduction_tree.hpp.
  Combiner combiner{};
  /// Marks a further exchange of the same superstep, and gives the flags of its first exchange that
  /// call for it. Among neighbours, only the pairs that have seen one of these flags take part.
  std::uint32_t follows_flags = 0;
  /// If set, the other ranks need not get the share.
  bool is_share_for_rank_0 = false;
};

/// What a rank receives in one exchange. The bytes are valid until the next `post` or `trim`.
struct Inbound {
  Control control;
  /// Sorted by rank, at most one from each.
  std::vector<Segment> messages;
  /// Sorted by rank, and including this rank's own. Empty shares are left out.
  std::span<const Share> shares;
  /// Set if some messages or shares were dropped for lack of memory. The transport remains usable.
  bool is_incomplete = false;
};

/// The initial sequence number of exchanges. It is just below 2^32, so that wrap-around is
/// exercised in every run, and not only after hours.
inline constexpr std::uint32_t initial_sequence = 0xffff'fff0;

/// How many exchanges a rank has posted on a transport. This also identifies the latest exchange.
struct ExchangeCount {
  /// The transport's id, which is the same on all its ranks and unique within the job.
  std::uint64_t transport = 0;
  std::uint64_t count = 0;

  auto operator<=>(const ExchangeCount&) const = default;
};

/// The news that a rank has left a transport permanently.
struct Departure {
  std::string cause;
  /// True if the rank left between exchanges. False if it abandoned an exchange, in which case the
  /// cause has already been reported.
  bool left_between_exchanges;
};

/// Maps a transport's ranks to ranks of the job. Ranks in one process share the list. Null means
/// the identity mapping.
using Members = std::shared_ptr<const std::vector<int>>;

/// Memory, aligned to a page, that the other ranks of a node can write to.
class SharedBlock {
 public:
  virtual ~SharedBlock() = default;

  [[nodiscard]] virtual std::byte* data() const = 0;
  /// Releases the pages beyond `kept_bytes`, which must be greater than zero.
  virtual void shrink_to(std::size_t kept_bytes) = 0;
};

/// Exchanges uninterpreted bytes among a fixed set of ranks.
///
/// For each exchange, every rank calls `post`, then `barrier` until it returns true, then `collect`
/// until it returns true, and then reads `inbound`.
class Transport {
 public:
  Transport(int rank, int size) : rank_(rank), size_(size) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Members& members() const { return members_; }
  [[nodiscard]] int job_rank(int rank) const { return members_ ? (*members_)[rank] : rank; }
  [[nodiscard]] ExchangeCount exchange_count() const { return {id_, exchange_count_}; }
  /// The number of nodes, that is, of groups of ranks that share no memory with each other.
  [[nodiscard]] virtual int node_count() const = 0;

  /// The lowest rank of this rank's node.
  [[nodiscard]] virtual int node_leader() const { return 0; }
  /// The number of threads that run the ranks if all ranks are in this process, and otherwise 0.
  [[nodiscard]] virtual int worker_count() const { return 0; }
  /// The system's ids of those threads.
  [[nodiscard]] virtual std::vector<pid_t> worker_threads() const { return {}; }
  /// Each rank's rank in MPI_COMM_WORLD. Empty without MPI.
  [[nodiscard]] virtual std::vector<int> world_ranks() const { return {}; }
  /// Whether this rank may have to wait for a core: in one process, or on an oversubscribed node.
  [[nodiscard]] virtual bool shares_cores() const { return worker_count() > 0; }

  /// Starts an exchange, without waiting for any rank.
  void post(const Outbound& outbound) {
    ++exchange_count_;
    start_exchange(outbound);
  }
  /// Whether the last `post` copied all segments, so that their memory can be reused before
  /// `collect`.
  [[nodiscard]] virtual bool has_copied_segments() const { return false; }
  /// The barrier: true once every rank has posted.
  virtual bool barrier(Wait wait) = 0;
  /// Returns true once all data in `inbound` has arrived.
  virtual bool collect(Wait wait) = 0;
  /// Lets other ranks run. Call it between rounds of polling this rank's transports.
  virtual void idle() { std::this_thread::yield(); }
  /// Lets the ranks that share this rank's thread run once, without waiting for any event.
  virtual void yield() {}

  [[nodiscard]] const Inbound& inbound() const { return inbound_; }

  /// Called between exchanges. Returns a buffer in which the next exchange's messages can be
  /// written contiguously, so that `post` need not copy them. Null if the transport has none.
  [[nodiscard]] virtual std::byte* next_send_buffer(std::size_t /*message_count*/,
                                                    std::size_t /*size_bytes*/) {
    return nullptr;
  }

  /// Performs one whole exchange, blocking.
  const Inbound& exchange(const Outbound& outbound) {
    post(outbound);
    barrier(Wait::block);
    collect(Wait::block);
    return inbound_;
  }

  /// Transfers long messages directly from `segments` to the receivers' `destinations`, with no
  /// barrier and no intermediate buffer. Both sides must know each length. The call must follow an
  /// exchange, and no rank may fail in between. Messages between two ranks match in order.
  /// `meanwhile` runs while the messages are in flight, and must not throw.
  virtual void rendezvous(std::span<const Segment> segments,
                          std::span<const RecvSegment> destinations,
                          FunctionRef<void()> meanwhile) = 0;

  /// The message length from which `rendezvous` is faster than an exchange, including the extra
  /// exchange that prepares it.
  [[nodiscard]] virtual std::size_t rendezvous_threshold_bytes() const = 0;
  /// Allocates memory into which `rendezvous` receives faster than into ordinary memory. Null if
  /// there is none.
  [[nodiscard]] virtual std::unique_ptr<SharedBlock> allocate(std::size_t /*size_bytes*/) {
    return nullptr;
  }

  /// Releases the buffer memory that no exchange has needed since the last call. Invalidates the
  /// bytes of `inbound`.
  virtual void trim() = 0;

  /// Tells the other ranks, without blocking, that this rank will post no more exchanges. With
  /// `abandons_exchange` it also abandons the current exchange. Only the first call has an effect,
  /// and the destructor departs implicitly.
  virtual void depart(std::string_view /*cause*/, bool /*abandons_exchange*/) noexcept {}
  /// Returns a departure that prevents the current exchange from completing. If there is one, at
  /// least one waiting rank sees it here, and should then depart too so that the news spreads.
  [[nodiscard]] virtual std::optional<Departure> fatal_departure() { return std::nullopt; }

  /// Null where the ranks share a process.
  [[nodiscard]] virtual RootChannel* root_channel() { return nullptr; }

  /// Collective: a transport among the ranks of the same colour, ordered by key, then by rank.
  /// Null for a negative colour.
  [[nodiscard]] virtual std::unique_ptr<Transport> split(int colour, int key) = 0;
  /// Makes this rank's ends of connections to `partners`, without communicating. All ranks call it
  /// between the same two exchanges, once. The result may outlive the transport.
  [[nodiscard]] virtual std::unique_ptr<Links> open_links(std::vector<int> partners) = 0;
  /// Null unless exchanges reach only this rank's neighbours.
  [[nodiscard]] virtual NeighbourTransport* among_neighbours() { return nullptr; }

 protected:
  virtual void start_exchange(const Outbound& outbound) = 0;
  Inbound& writable_inbound() { return inbound_; }
  void set_exchange_count(std::uint64_t count) { exchange_count_ = count; }
  void identify(std::uint64_t id, Members members) {
    id_ = id;
    members_ = std::move(members);
  }

 private:
  int rank_;
  int size_;
  std::uint64_t exchange_count_ = 0;
  Inbound inbound_;
  std::uint64_t id_ = 0;
  Members members_;
};

/// The leading segments that have the same rank, and so form one message.
[[nodiscard]] inline std::span<const Segment> first_message(std::span<const Segment> segments) {
  std::size_t count = 1;
  while (count < segments.size() && segments[count].rank == segments[0].rank) ++count;
  return segments.first(count);
}

[[nodiscard]] inline std::size_t total_bytes(std::span<const Segment> segments) {
  std::size_t total = 0;
  for (const Segment& segment : segments) total += segment.bytes.size();
  return total;
}

/// Calls `visit(rank, segments)` for each rank that the sorted `segments` name.
template <class Visit>
void for_each_message(std::span<const Segment> segments, Visit visit) {
  while (!segments.empty()) {
    const auto message = first_message(segments);
    visit(message[0].rank, message);
    segments = segments.subspan(message.size());
  }
}

}  // namespace bsp::detail
