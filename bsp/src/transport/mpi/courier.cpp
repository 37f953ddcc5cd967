#include "transport/mpi/courier.hpp"

namespace bsp::detail {

void Courier::send(std::span<const Piece> pieces, Buffer& notices) {
  // Reserved in full, since MPI reads from the buffer while more is packed.
  std::size_t short_bytes = 0;
  for (const Piece& piece : pieces) {
    if (piece.bytes.size() < limits_.in_place_bytes) short_bytes += piece.bytes.size();
  }
  packed_.clear();
  packed_.reserve(short_bytes);

  // The first round goes to the next node anyway, and has room that saves a message of its own.
  // With more to send, that would hold the barrier up while it shares the link.
  const int next_node = (nodes_.own_node() + 1) % nodes_.node_count();
  const bool rides_along =
      total_bytes(pieces) <= limits_.round_bytes * 3 / 4 / nodes_.neighbour_count() &&
      std::ranges::all_of(
          pieces, [&](const Piece& piece) { return nodes_.node_of(piece.rank) == next_node; });

  for_each_message(pieces, [&](int target, std::span<const Piece> message) {
    const std::size_t size_bytes = total_bytes(message);
    if (size_bytes > limits_.tiny_bytes && !rides_along) {
      send_fragments(target, message, notices);
    } else {
      push_notice(notices, rank_, target, size_bytes, true);
      for (const Piece& piece : message) notices.append(piece.bytes);
    }
  });
}

void Courier::send_fragments(int target, std::span<const Piece> pieces, Buffer& notices) {
  const auto is_long = [&](const Piece& piece) {
    return piece.bytes.size() >= limits_.in_place_bytes;
  };
  while (!pieces.empty()) {
    const auto short_count = std::ranges::find_if(pieces, is_long) - pieces.begin();
    const auto joined = pieces.first(std::max<std::size_t>(short_count, 1));
    Bytes fragment = joined[0].bytes;
    if (joined.size() > 1) {
      const std::size_t begin = packed_.size();
      for (const Piece& piece : joined) packed_.append(piece.bytes);
      fragment = packed_.bytes().subspan(begin);
    }
    if (tag_for(fragment.size()) == Tag::payload) {
      requests_.send(fragment, target, Tag::payload);
    } else {
      held_back_.push_back({target, fragment});
    }
    push_notice(notices, rank_, target, fragment.size(), false);
    pieces = pieces.subspan(joined.size());
  }
}

void Courier::receive(Bytes notices, Inbound& inbound) {
  std::vector<Piece>& messages = inbound.messages;
  for (const auto& [target, bytes] : held_back_) requests_.send(bytes, target, Tag::long_payload);
  held_back_.clear();
  announced_.clear();
  std::size_t expected_bytes = 0;
  for_each_notice(notices, [&](const Notice& notice) {
    announced_.push_back(notice);
    if (!notice.header.is_enclosed) expected_bytes += notice.header.size_bytes;
  });
  // Notices from one source took one route, so their addresses are in the order of sending.
  std::ranges::sort(announced_, {}, [](const Notice& notice) {
    return std::pair(notice.header.source, notice.whole.data());
  });
  received_.clear();
  inbound.is_incomplete = !received_.try_to_reserve(expected_bytes);

  for (const Notice& notice : announced_) {
    const int source = notice.header.source;
    if (notice.header.is_enclosed) {
      messages.push_back({source, notice.enclosed()});
      continue;
    }
    const std::size_t size_bytes = notice.header.size_bytes;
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

}  // namespace bsp::detail
