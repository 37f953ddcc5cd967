#include "runtime/delivery/request_delivery.hpp"

namespace bsp::detail {

inline void RequestDelivery::read_then_write(std::uint32_t flags, bool has_devices) {
  if (has_devices) inbox_.fetch_from_device();
  // A get must see the value from before this superstep's puts.
  if (needs_second_exchange(flags) || inbox_.has_reads()) serve_gets_and_move_direct_writes(flags);
  inbox_.apply_writes(counter_);
  if (has_devices) inbox_.report_to_device();

  const bool has_encoded_gets = (flags & flag::has_encoded_gets) != 0;
  if (has_encoded_gets || !inbox_.reached_vars().empty())
    deliver_encoded_vars(requests_, inbox_.reached_vars(), has_encoded_gets, encoded_replies_,
                         counter_);
  if (!requests_.outbox().empty()) requests_.outbox().clear();
}

void RequestDelivery::deliver_requests(const Inbound& inbound, const Contribution& own,
                                       bool has_devices) {
  Channel& channel = requests_.channel();
  const Outbox& outbox = requests_.outbox();
  const std::uint32_t flags = inbound.control.flags;
  inbox_.open(inbound, outbox, requests_.block_end());
  if (requests_.unbuffered_checker() != nullptr) [[unlikely]]
    inbox_.check_for_conflicts();
  if (own.input != nullptr && (inbox_.has_writes() || outbox.has_reads()))
    *own.input = saved_input_.append(*own.input);
  if (counter_ != nullptr) {
    outbox.count(*counter_);
    has_moved_much_ = has_moved_much_ || inbox_.has_more_than(cache_line_bytes);
  }

  // A second exchange overwrites the shares, so each rank would have to copy them all. Among ranks
  // of one process that memory grows as p^2, so there the shares are exchanged again afterwards.
  const bool shares_again = needs_second_exchange(flags) && !inbound.shares.empty() &&
                            channel.transport().worker_count() > 0;
  if (!shares_again) [[likely]] {
    read_then_write(flags, has_devices);
    return;
  }
  Buffer share(MemoryBlock::Use::temporary);
  share.append(own.share);
  inbox_.replace_shares({});
  read_then_write(flags, has_devices);
  const Outbound again{.share = share.bytes(), .combiner = own.combiner};
  inbox_.replace_shares(channel.exchange("the rest of a collective", again).shares);
}

void RequestDelivery::serve_gets_and_move_direct_writes(std::uint32_t flags) {
  Channel& channel = requests_.channel();
  Transport& transport = channel.transport();
  const Outbox& outbox = requests_.outbox();
  const auto rendezvous = [&](std::span<const Segment> sent,
                              std::span<const RecvSegment> received) {
    if (!sent.empty() || !received.empty()) transport.rendezvous(sent, received, [] {});
  };

  std::span<const Segment> replies = inbox_.serve_gets(transport, counter_);
  std::span<const RecvSegment> direct_writes;
  if ((flags & flag::has_direct_writes) != 0) direct_writes = inbox_.plan_direct_writes(transport);
  if (needs_second_exchange(flags)) {
    inbox_.copy_out_of_transport();
    try {
      replies = channel
                    .exchange("the replies to gets",
                              {.segments = replies, .follows_flags = flag::has_gets})
                    .messages;
    } catch (const LostMessages&) {
      // The other ranks go on to the rendezvous, where they would wait for this one for ever.
      rendezvous(inbox_.direct_replies(), outbox.direct_reads());
      rendezvous(outbox.direct_writes(), direct_writes);
      throw;
    }
  }
  rendezvous(inbox_.direct_replies(), outbox.direct_reads());
  inbox_.store_replies(replies, outbox);
  rendezvous(outbox.direct_writes(), direct_writes);
  requests_.complete_gets();
}

}  // namespace bsp::detail
