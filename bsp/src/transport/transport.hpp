#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/core/function_ref.hpp>

namespace bsp::detail {

class Letterbox;

/// What every rank tells every other in an exchange. All ranks end with the same flags.
struct Control {
  static constexpr std::int32_t nobody = std::numeric_limits<std::int32_t>::max();
  /// Set by `merge` when signatures differ. The higher bits of `flags` are the caller's.
  static constexpr std::uint32_t mismatch = 1;

  std::uint32_t signature = 0;
  std::uint32_t flags = 0;
  /// The lowest rank that has failed. Its share holds its message.
  std::int32_t failed_rank = nobody;
  /// A logical time, of which all learn the latest.
  std::uint32_t order = 0;

  void merge(const Control& other) {
    flags |= other.flags | (signature == other.signature ? 0 : mismatch);
    failed_rank = std::min(failed_rank, other.failed_rank);
    order = std::max(order, other.order);
  }
  [[nodiscard]] bool failed() const { return failed_rank != nobody; }
  [[nodiscard]] bool sound() const { return !failed() && (flags & mismatch) == 0; }
};

/// Bytes for one rank, or from one.
struct Piece {
  int rank;
  Bytes bytes;
};

/// Room for bytes from one rank.
struct Landing {
  int rank;
  MutableBytes bytes;
};

/// Bytes that all ranks get to see: one rank's, or a subtree's reduced to one value.
struct Share {
  int first_rank;
  int rank_count;
  Bytes bytes;
};

/// The bytes must stay as they are until `collect` returns true.
struct Outbound {
  Control control{};
  /// Sorted by rank, none empty and none to oneself. Those for one rank arrive joined.
  std::span<const Piece> pieces{};
  Bytes share{};
  /// If set, shares may be reduced on the way, along the tree of subtrees.hpp.
  Combiner combiner{};
};

/// The bytes are valid until the next `post`.
struct Inbound {
  Control control;
  /// Sorted by rank, at most one from each.
  std::vector<Piece> messages;
  /// Sorted by rank, one's own among them. An empty share is left out.
  std::span<const Share> shares;
  /// There was no memory for some of them. They were dropped, and the transport is in order.
  bool is_incomplete = false;
};

enum class Wait : std::uint8_t {
  block,
  /// As fast as `block`, but may give up after some milliseconds, so that the caller can find out
  /// why the wait is long.
  awhile,
  poll
};

/// Exchanges are counted from here, so that every run passes the counter's wrap, and not only one
/// that has lasted for hours.
inline constexpr std::uint32_t early_wrap = 0xffff'fff0;

/// How many exchanges a rank has posted on a transport, which also names the latest of them.
struct ExchangeCount {
  /// The same on all of its ranks, and another for each transport of a job.
  std::uint64_t transport = 0;
  std::uint64_t count = 0;

  auto operator<=>(const ExchangeCount&) const = default;
};

/// A rank has left a transport for good.
struct Departure {
  std::string cause;
  /// It left between exchanges. Otherwise it broke one off, and has said why already.
  bool is_first_hand;
};

/// A transport's ranks as ranks of the job. Ranks in one process share the list. Null for the job's
/// own order.
using Members = std::shared_ptr<const std::vector<int>>;

/// Memory, aligned to a page, that the other ranks of a node can write to.
class SharedBlock {
 public:
  virtual ~SharedBlock() = default;

  [[nodiscard]] virtual std::byte* data() const = 0;
  /// Gives back the pages beyond `kept_bytes`, which is above zero.
  virtual void shrink_to(std::size_t kept_bytes) = 0;
};

/// Exchanges bytes among a fixed set of ranks, and knows nothing of what they mean.
/// Every rank calls `post`, then `meet` until it returns true, then `collect` likewise.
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
  /// How many sets of ranks there are that reach each other by messages only.
  [[nodiscard]] virtual int node_count() const = 0;

  /// The lowest rank of this rank's node.
  [[nodiscard]] virtual int node_leader() const { return 0; }
  /// The threads that carry the ranks, if all are in this process. Else 0.
  [[nodiscard]] virtual int worker_count() const { return 0; }

  /// Starts an exchange, without waiting for any rank.
  void post(const Outbound& outbound) {
    ++exchange_count_;
    start_exchange(outbound);
  }
  /// After `post`: whether it has copied all pieces, so that they are free before `collect`.
  [[nodiscard]] virtual bool has_copied_pieces() const { return false; }
  /// The barrier: true once every rank has posted.
  virtual bool meet(Wait wait) = 0;
  /// True once `inbound` is whole.
  virtual bool collect(Wait wait) = 0;
  /// Between polls, of this transport and of the rank's others: lets other ranks run.
  virtual void idle() { std::this_thread::yield(); }
  /// Gives a turn to the ranks that share this one's thread, and waits for nothing.
  virtual void give_way() {}

  [[nodiscard]] const Inbound& inbound() const { return inbound_; }

  /// Between exchanges: where the next one's messages can be written, one after another, so that
  /// `post` need not copy them. Null if there is no such place.
  [[nodiscard]] virtual std::byte* room_for_next(std::size_t /*message_count*/,
                                                 std::size_t /*size_bytes*/) {
    return nullptr;
  }

  const Inbound& exchange(const Outbound& outbound) {
    post(outbound);
    meet(Wait::block);
    collect(Wait::block);
    return inbound_;
  }

  /// Moves long messages from where they lie to where they belong, with no barrier and no copy
  /// between. Both ends know each length. It follows an exchange, and nobody may fail in between.
  /// Those between two ranks match in order. `meanwhile` runs while the messages are under way, and
  /// must not throw.
  virtual void move(std::span<const Piece> pieces, std::span<const Landing> landings,
                    FunctionRef<void()> meanwhile) = 0;

  /// The length from which `move` beats an exchange, although it takes a second one to prepare.
  [[nodiscard]] virtual std::size_t least_moved_bytes() const = 0;
  /// Memory in which `move` lands faster than elsewhere. Null if there is none.
  [[nodiscard]] virtual std::unique_ptr<SharedBlock> allocate(std::size_t /*size_bytes*/) {
    return nullptr;
  }

  /// Gives back the buffers that no exchange has needed since the last call. It ends the life of
  /// the inbound bytes.
  virtual void trim() = 0;

  /// Lets the others know that this rank will post no more, without waiting for any. With
  /// `breaks_off` it will not finish its present exchange either. Only the first call counts, and
  /// the destructor makes one.
  virtual void depart(std::string_view /*cause*/, bool /*breaks_off*/) noexcept {}
  /// A departure because of which the present exchange cannot end. If there is any, at least one of
  /// the ranks that wait finds it here, and it should then depart too.
  [[nodiscard]] virtual std::optional<Departure> fatal_departure() { return std::nullopt; }

  /// Null where the ranks share a process.
  [[nodiscard]] virtual Letterbox* letterbox() { return nullptr; }

  /// Collective: a transport among the ranks of the same colour, ordered by key, then by rank.
  /// Null for a negative colour.
  [[nodiscard]] virtual std::unique_ptr<Transport> split(int colour, int key) = 0;

 protected:
  virtual void start_exchange(const Outbound& outbound) = 0;
  Inbound& writable_inbound() { return inbound_; }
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

/// The leading pieces of `pieces` that go to one rank.
[[nodiscard]] inline std::span<const Piece> first_message(std::span<const Piece> pieces) {
  std::size_t count = 1;
  while (count < pieces.size() && pieces[count].rank == pieces[0].rank) ++count;
  return pieces.first(count);
}

[[nodiscard]] inline std::size_t total_bytes(std::span<const Piece> pieces) {
  std::size_t total = 0;
  for (const Piece& piece : pieces) total += piece.bytes.size();
  return total;
}

/// Calls `visit(rank, pieces)` for each rank that the sorted `pieces` name.
template <class Visit>
void for_each_message(std::span<const Piece> pieces, Visit visit) {
  while (!pieces.empty()) {
    const auto message = first_message(pieces);
    visit(message[0].rank, message);
    pieces = pieces.subspan(message.size());
  }
}

}  // namespace bsp::detail
