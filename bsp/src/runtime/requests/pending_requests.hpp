#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <bsp/runtime/future.hpp>

#include "runtime/channel/channel.hpp"
#include "runtime/channel/control_flags.hpp"
#include "runtime/requests/outbox.hpp"
#include "runtime/requests/registry.hpp"
#include "runtime/requests/unbuffered_checker.hpp"

namespace bsp::detail {

/// What to do with a request that would lose its effect on the program's memory, because the end of
/// the block has destroyed its container. One whose loss nobody could see is always dropped.
enum class DanglingRequests : std::uint8_t { are_mistakes, are_dropped };

/// A get of a Var that must be serialized. Its request and reply identify it by its index in
/// PendingRequests::encoded_gets.
struct EncodedGet {
  std::weak_ptr<FutureState> state;
  ValueAccess into;
  bool is_answered = false;
};

/// One superstep's requests, and what waits for their results.
struct RequestBatch {
  /// `checks` is BSP_CHECK.
  RequestBatch(Channel& channel, bool checks);

  std::vector<std::shared_ptr<FutureState>> futures;
  /// Null without BSP_CHECK.
  std::unique_ptr<UnbufferedChecker> unbuffered_checker;
  Outbox outbox;
  std::vector<EncodedGet> encoded_gets;
  std::vector<std::shared_ptr<void>> kept;
  /// The superstep whose sync delivers these requests.
  std::uint64_t superstep = 0;
};

/// One World's containers, and the puts, gets and sends that this rank has made on them since the
/// last sync. It is all that a container sees of its World.
class PendingRequests {
 public:
  /// `checks` is BSP_CHECK.
  PendingRequests(Channel& channel, bool checks);
  PendingRequests(const PendingRequests&) = delete;
  PendingRequests& operator=(const PendingRequests&) = delete;
  ~PendingRequests() { batch_.outbox.clear(); }

  [[nodiscard]] Channel& channel() const { return channel_; }
  [[nodiscard]] Registry& registry() { return registry_; }
  [[nodiscard]] Outbox& outbox() { return batch_.outbox; }
  [[nodiscard]] std::vector<EncodedGet>& encoded_gets() { return batch_.encoded_gets; }
  /// Null without BSP_CHECK.
  [[nodiscard]] UnbufferedChecker* unbuffered_checker() const {
    return batch_.unbuffered_checker.get();
  }

  /// The superstep to which the requests belong. During a split sync it is one ahead of the
  /// channel's.
  [[nodiscard]] std::uint64_t superstep() const { return batch_.superstep; }

  /// Registers the Future of a get from `owner`, to be made ready by the next sync.
  void add_future(std::shared_ptr<FutureState> state, const Container& container, int owner);
  /// Keeps alive the memory that a get will write to, in case its owner is destroyed first.
  void keep_until_sync(std::shared_ptr<void> memory) { batch_.kept.push_back(std::move(memory)); }
  /// A reference that expires with the World.
  [[nodiscard]] std::weak_ptr<const PendingRequests> weak_reference();

  // The rest is for the sync, in the order of its calls.

  /// Before a block's last superstep: drops the requests of the containers that the block has
  /// destroyed. Throws UsageError if `dangling` makes that a mistake.
  void prepare_block_end(const Site& site, DanglingRequests dangling);
  /// Set from `prepare_block_end` until that superstep has ended.
  [[nodiscard]] std::optional<DanglingRequests> block_end() const { return block_end_; }
  /// Whether `prepare_block_end` has dropped the gets of this container.
  [[nodiscard]] bool has_dropped_gets_of(std::uint64_t container_id) const {
    return block_end_ && registry_.find(container_id)->is_retired();
  }

  /// Throws UsageError if a Future has been destroyed, or BSP_CHECK finds a buffer changed.
  void check_before_sync(const Site& site) {
    if (!batch_.futures.empty() && !block_end_) require_futures_alive(site);
    if (batch_.unbuffered_checker) [[unlikely]]
      throw_if_any(
          batch_.unbuffered_checker->complaint_on_entering(registry_, block_end_.has_value()),
          site);
  }

  /// Sets the segments to send, followed by those of a `collective`, and the flags that they need.
  void seal_into(Outbound& outbound, std::span<const Segment> collective, SyncMode mode) {
    if (batch_.outbox.empty() && collective.empty()) return;
    outbound.segments = batch_.outbox.seal(collective, mode);
    outbound.control.flags |=
        (batch_.outbox.reads_remotely() ? flag::has_gets : 0) |
        (batch_.outbox.direct_writes().empty() ? 0 : flag::has_direct_writes) |
        (batch_.encoded_gets.empty() ? 0 : flag::has_gets | flag::has_encoded_gets);
  }

  /// After a split sync has posted: moves the requests to `aside`, which must be empty. Further
  /// ones belong to the next superstep.
  void set_aside(RequestBatch& aside);
  /// Exchanges the present requests with `other`, so that a split sync can deliver its own.
  void swap_batch(RequestBatch& other) { std::swap(batch_, other); }

  /// Once the results of the gets have been written: makes their Futures ready.
  void complete_gets();

  /// Throws UsageError if BSP_CHECK finds that the sync wrote to the source of an unbuffered put.
  void check_after_sync(const Site& site) {
    if (batch_.unbuffered_checker) [[unlikely]]
      throw_if_any(batch_.unbuffered_checker->complaint_on_leaving(), site);
  }

  void end_superstep() {
    registry_.end_superstep();
    block_end_.reset();
    ++batch_.superstep;
  }

  /// Gives back the memory that no superstep has needed since the last call.
  void trim();
  /// Whether the program could tell, from its memory, if the requests were dropped.
  [[nodiscard]] bool has_visible_effects() const;
  /// Drops the requests, and leaves the containers without a World.
  void discard() noexcept;

 private:
  void require_futures_alive(const Site& site) const;
  void require_no_lost_gets(const Site& site) const;
  void throw_if_any(const std::string& complaint, const Site& site) const;

  // The members that every superstep reads come first, to share cache lines: with thousands of
  // fibers, each finds them in a cold cache.
  Channel& channel_;
  std::optional<DanglingRequests> block_end_;
  Registry registry_;
  RequestBatch batch_;
  /// Owns nothing; it is there for `weak_reference`.
  std::shared_ptr<const PendingRequests> self_;
};

/// Throws UsageError if `world` has been moved from.
[[nodiscard]] PendingRequests& requests_of(World& world);

/// Throws UsageError, with the rank and the superstep if the container's World is still there.
[[noreturn]] void throw_usage(const Container& container, const std::string& cause);

}  // namespace bsp::detail
