#include "transport/mpi/payload_exchange.hpp"

namespace bsp::detail {

void PayloadExchange::send(std::span<const Segment> segments, Buffer& envelopes) {
  held_back_.clear();
  released_count_ = 0;
  if (segments.empty()) return;
  // Reserved in full, since MPI reads from the buffer while more is packed.
  std::size_t short_bytes = 0;
  for (const Segment& segment : segments) {
    if (segment.bytes.size() < limits_.in_place_bytes) short_bytes += segment.bytes.size();
  }
  packed_.clear();
  packed_.reserve(short_bytes);

  // The barrier's first round goes to the next node anyway, so enclosing the data saves a message.
  // With more data or other targets, the barrier would be delayed by sharing the link with them.
  const int next_node = (nodes_.own_node() + 1) % nodes_.node_count();
  const bool rides_along =
      total_bytes(segments) <= limits_.round_bytes * 3 / 4 / nodes_.local_count() &&
      std::ranges::all_of(segments, [&](const Segment& segment) {
        return nodes_.node_of(segment.rank) == next_node;
      });

  const auto send_message = [&](int target, std::span<const Segment> message) {
    const std::size_t size_bytes = total_bytes(message);
    if (size_bytes > limits_.tiny_bytes && !rides_along) {
      send_fragments(target, message, envelopes);
    } else {
      push_envelope(envelopes, rank_, target, size_bytes, true);
      for (const Segment& segment : message) envelopes.append(segment.bytes);
    }
  };
  const auto higher = std::ranges::upper_bound(segments, rank_, {}, &Segment::rank);
  for_each_message({higher, segments.end()}, send_message);
  for_each_message({segments.begin(), higher}, send_message);
}

void PayloadExchange::send_fragments(int target, std::span<const Segment> segments,
                                     Buffer& envelopes) {
  const auto is_long = [&](const Segment& segment) {
    return segment.bytes.size() >= limits_.in_place_bytes;
  };
  while (!segments.empty()) {
    const auto short_count = std::ranges::find_if(segments, is_long) - segments.begin();
    const auto joined = segments.first(std::max<std::size_t>(short_count, 1));
    Bytes fragment = joined[0].bytes;
    if (joined.size() > 1) {
      const std::size_t begin = packed_.size();
      for (const Segment& segment : joined) packed_.append(segment.bytes);
      fragment = packed_.bytes().subspan(begin);
    }
    if (tag_for(fragment.size()) == Tag::payload) {
      requests_.send(fragment, target, Tag::payload);
    } else {
      held_back_.push_back({target, fragment});
    }
    push_envelope(envelopes, rank_, target, fragment.size(), false);
    segments = segments.subspan(joined.size());
  }
}

void PayloadExchange::receive(Bytes envelopes, Inbound& inbound) {
  std::vector<Segment>& messages = inbound.messages;
  announced_.clear();
  std::size_t expected_bytes = 0;
  for_each_envelope(envelopes, [&](const Envelope& envelope) {
    announced_.push_back(envelope);
    if (!envelope.header.is_enclosed) expected_bytes += envelope.header.size_bytes;
  });
  // Envelopes from one source take the same route, so their addresses give the order of sending.
  std::ranges::sort(announced_, {}, [](const Envelope& envelope) {
    return std::pair(envelope.header.source, envelope.whole.data());
  });
  received_.clear();
  inbound.is_incomplete = !received_.try_to_reserve(expected_bytes);
  // Discarding a message blocks, and its sender may be discarding too.
  if (held_back_.size() <= limits_.sends_in_flight || inbound.is_incomplete)
    release(held_back_.size());

  for (const Envelope& envelope : announced_) {
    const int source = envelope.header.source;
    if (envelope.header.is_enclosed) {
      messages.push_back({source, envelope.enclosed()});
      continue;
    }
    const std::size_t size_bytes = envelope.header.size_bytes;
    if (inbound.is_incomplete) [[unlikely]] {
      requests_.discard(size_bytes, source, tag_for(size_bytes));
      continue;
    }
    const MutableBytes fragment(received_.extend(size_bytes), size_bytes);
    requests_.receive(fragment, source, tag_for(size_bytes));
    if (!messages.empty() && messages.back().rank == source) {
      Bytes& so_far = messages.back().bytes;
      so_far = {so_far.data(), so_far.size() + size_bytes};
    } else {
      messages.push_back({source, fragment});
    }
  }
}

void PayloadExchange::release(std::size_t count) {
  for (; count > 0 && released_count_ < held_back_.size(); --count) {
    const auto& [target, bytes] = held_back_[released_count_++];
    long_sends_.send(bytes, target, Tag::long_payload);
  }
}

bool PayloadExchange::complete(Wait wait) {
  while (long_sends_.complete(wait)) {
    if (released_count_ == held_back_.size()) return requests_.complete(wait);
    release(limits_.sends_in_flight);
  }
  return false;
}

}  // namespace bsp::detail
