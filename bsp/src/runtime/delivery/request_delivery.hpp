#pragma once

#include "runtime/delivery/contribution.hpp"
#include "runtime/delivery/encoded_vars.hpp"
#include "runtime/delivery/inbox.hpp"
#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {

/// The part of a sync after its barrier: serves the gets that have reached this rank, stores the
/// results of its own, and then applies the puts and messages.
class RequestDelivery {
 public:
  /// `counter` is null when nothing is recorded.
  RequestDelivery(PendingRequests& requests, TrafficCounter* counter)
      : requests_(requests),
        counter_(counter),
        inbox_(requests.channel().rank(), requests.registry()) {}

  /// Right after the post: empties the outbox if the transport has copied all that is in it, so
  /// that this work overlaps the wait for the other ranks.
  void release_sent_requests() {
    Outbox& outbox = requests_.outbox();
    if (outbox.empty() || !outbox.is_all_in_segments() ||
        !requests_.channel().transport().has_copied_segments())
      return;
    if (counter_ != nullptr) outbox.count(*counter_);
    outbox.clear();
  }

  /// Delivers what the sync's first exchange has brought, and returns the collective's part of it.
  /// Collective where that takes further exchanges. Throws RequestFault for a bad request.
  ReceivedContributions deliver(const Inbound& inbound, const Contribution& own, bool has_devices) {
    const std::uint32_t flags = inbound.control.flags;
    const bool has_more_chunks = (flags & flag::has_more_chunks) != 0;
    has_moved_much_ = needs_second_exchange(flags);
    if (!has_moved_much_ && inbound.messages.empty() && requests_.outbox().empty())
      return {inbound.shares, {}, has_more_chunks};
    deliver_requests(inbound, own, has_devices);
    return {inbox_.shares(), inbox_.collective_segments(), has_more_chunks};
  }

  /// Whether the latest `deliver` did more than copy a few words, and so is worth timing.
  [[nodiscard]] bool has_moved_much() const { return has_moved_much_; }
  /// Once the collective has finished: frees the copy of Contribution::input, if one was made.
  void release_saved_input() {
    if (!saved_input_.empty()) saved_input_ = Buffer(MemoryBlock::Use::temporary);
  }
  /// Gives back the memory that no sync has needed since the last call.
  void trim() { inbox_.trim(); }

 private:
  void deliver_requests(const Inbound& inbound, const Contribution& own, bool has_devices);
  void read_then_write(std::uint32_t flags, bool has_devices);
  void serve_gets_and_move_direct_writes(std::uint32_t flags);

  PendingRequests& requests_;
  TrafficCounter* counter_;
  bool has_moved_much_ = false;
  Buffer saved_input_{MemoryBlock::Use::temporary};
  Inbox inbox_;
  std::vector<EncodedReply> encoded_replies_;
};

}  // namespace bsp::detail
