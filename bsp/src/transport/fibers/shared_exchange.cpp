#include "transport/fibers/shared_exchange.hpp"

namespace bsp::detail {

void Postings::write(std::uint32_t sequence, const Outbound& outbound) {
  Head& posted = heads_[sequence % heads_.size()];
  const std::size_t part_count = outbound.segments.size() + (outbound.share.empty() ? 0 : 1);
  const Segment first =
      outbound.segments.empty() ? Segment{everyone, outbound.share} : outbound.segments[0];
  const bool has_body = part_count > 1 || first.bytes.size() > posted.room.size();
  if (has_body) {
    write_body(bodies_[sequence % 2], outbound);
  } else {
    posted.reader = first.rank;
    posted.size_bytes = static_cast<std::uint32_t>(first.bytes.size());
    copy_short_bytes(posted.room.data(), first.bytes);
  }
  posted.has_body = has_body;
  posted.control = outbound.control;
  posted.sequence.store(sequence, std::memory_order_release);
}

void Postings::write_body(Body& body, const Outbound& outbound) {
  body.messages.clear();
  body.bytes.clear();
  body.bytes.reserve(total_bytes(outbound.segments) + outbound.share.size());
  for_each_message(outbound.segments, [&](int reader, std::span<const Segment> segments) {
    const std::size_t begin = body.bytes.size();
    for (const Segment& segment : segments) body.bytes.append(segment.bytes);
    body.messages.push_back({reader, body.bytes.bytes().subspan(begin)});
  });
  if (!outbound.share.empty())
    body.messages.push_back({everyone, body.bytes.append(outbound.share)});
}

void Postings::trim(std::uint32_t sequence) {
  // The limit is small because one process may hold thousands of ranks.
  constexpr std::size_t kept_bytes = std::size_t{16} << 10;
  for (const std::uint32_t turn : {sequence, sequence + 1}) {
    Buffer& bytes = bodies_[turn % 2].bytes;
    if (turn != sequence || !head(sequence).has_body) bytes.clear();
    bytes.trim(kept_bytes);
  }
}

void SharedExchange::route(std::uint32_t sequence, Combiner combiner) {
  has_messages = false;
  all_shares_.clear();
  control = slots[0].postings.control(sequence);
  for (int writer = 0; writer < std::ssize(slots); ++writer) {
    const Postings& postings = slots[writer].postings;
    control.merge(postings.control(sequence));
    postings.read(sequence, [&](int reader, Bytes bytes) {
      if (reader == Postings::everyone) {
        all_shares_.push_back({writer, 1, bytes});
      } else {
        has_messages = true;
        slots[reader].messages.push_back({writer, bytes});
      }
    });
  }
  shares = folder_.try_to_fold(all_shares_, static_cast<int>(slots.size()), control, combiner);
  posted_count.store(0, std::memory_order_relaxed);
  routed.store(sequence, std::memory_order_release);
}

}  // namespace bsp::detail
