#include "transport/shm/shm_exchange.hpp"

#include <tuple>
#include <utility>

#include <sched.h>

#include "core/cpu_hints.hpp"
#include "transport/shm/prefetch.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t reserve_step_bytes = std::size_t{64} << 10;
constexpr int spins_before_yielding = 2000;
constexpr int yields_in_a_while = 32;

/// The space needed for those messages that fit in `limit_bytes`, plus a length field for every
/// message.
std::size_t fitting_bytes(const Outbound& outbound, std::size_t limit_bytes) {
  std::size_t taken_bytes = 0;
  const auto add = [&](std::size_t size_bytes) {
    taken_bytes +=
        sizeof(std::uint64_t) + (taken_bytes + size_bytes <= limit_bytes ? size_bytes : 0);
  };
  for_each_message(outbound.segments, [&](int, auto message) { add(total_bytes(message)); });
  add(outbound.share.size());
  return taken_bytes;
}

}  // namespace

ShmExchange::ShmExchange(Host& host, Inbound& inbound, int rank, std::vector<Bodies> bodies,
                         const ShmLayout& layout, bool is_oversubscribed, int tree_radix)
    : host_(host),
      inbound_(inbound),
      rank_(rank),
      size_(static_cast<int>(bodies.size())),
      is_oversubscribed_(is_oversubscribed),
      layout_(layout),
      bodies_(std::move(bodies)),
      recently_read_bytes_(size_),
      reserved_bytes_{layout_.least_body_bytes(), layout_.least_body_bytes()},
      reserve_limit_bytes_(layout_.body_bytes()) {
  for (const Bodies& mapped : bodies_)
    regions_.push_back(mapped[0].data() - ShmLayout::heads_bytes);
  if (tree_radix > 0) tree_.emplace(rank, size_, tree_radix);
}

void ShmExchange::post(const Outbound& outbound) {
  ++sequence_;
  used_bytes_[sequence_ % 2] = 0;
  own_head_.entry_count = 0;
  // Readers are polling the head, and would pull its cache line away between scattered stores. So
  // all but the shortest postings are assembled in `own_head_` first.
  ShmHead& head = head_of(rank_, sequence_);
  const std::size_t part_count = outbound.segments.size() + (outbound.share.empty() ? 0 : 1);
  const Segment first =
      outbound.segments.empty() ? Segment{size_, outbound.share} : outbound.segments[0];
  if (part_count == 0) {
    head.entry_count = 0;
  } else if (part_count == 1 && first.bytes.size() <= ShmHead::single_message_bytes) {
    head.hold_single(first);
    if (first.rank == size_) own_head_.hold_single(first);
  } else {
    write_posting(own_head_, outbound);
    head.entry_count = own_head_.entry_count;
    head.holds_messages = own_head_.holds_messages;
    head.room = own_head_.room;
  }
  head.control = outbound.control;
  head.atomic_sequence().store(sequence_, std::memory_order_release);
  prefetch_to_write(&head_of(rank_, sequence_ + 1));

  inbound_.control = outbound.control;
  inbound_.is_incomplete = false;
  inbound_.messages.clear();
  shares_.clear();
  next_writer_ = 0;
  if (tree_) {
    // A share that overflows is sent to all ranks, which must then receive it.
    tree_->begin(outbound, std::exchange(has_overflowed_share_, false));
    has_published_ = false;
    if (tree_->children().empty()) climb_tree(*tree_, Wait::poll);
  }
  // A poll just before a peer's store takes the cache line from the peer, which costs two more line
  // transfers. Ranks in step are that close together, and a short pause lets the store come first.
  // If there were segments, the caller's clearing of its outbox is delay enough.
  if (outbound.segments.empty()) pause_in_spin();
}

void ShmExchange::write_posting(ShmHead& head, const Outbound& outbound) {
  std::uint16_t entries_left = outbound.share.empty() ? 0 : 1;
  for_each_message(outbound.segments, [&](int, auto) { ++entries_left; });
  const std::size_t message_bytes = total_bytes(outbound.segments) + outbound.share.size();
  head.entry_count = entries_left;
  head.holds_messages = (entries_left * sizeof(ShmEntry)) + message_bytes <= ShmHead::room_bytes;

  std::byte* body = body_of(rank_, sequence_);
  PostingPlaces places = ShmLayout::places(head, body);
  std::size_t room_bytes = message_bytes;
  if (!head.holds_messages) {
    const std::size_t directory_bytes = places.messages - body;
    const std::size_t wanted_bytes =
        directory_bytes + message_bytes <= layout_.body_bytes()
            ? message_bytes
            : fitting_bytes(outbound, layout_.body_bytes() - directory_bytes);
    room_bytes = make_room(sequence_, directory_bytes + wanted_bytes) - directory_bytes;
  }

  std::byte* end = places.messages;
  const auto write_message = [&](int reader, std::span<const Segment> segments) {
    const std::uint64_t size_bytes = total_bytes(segments);
    const std::size_t kept_for_lengths = --entries_left * sizeof(std::uint64_t);
    const bool fits = message_bytes <= room_bytes ||
                      (end - places.messages) + size_bytes + kept_for_lengths <= room_bytes;
    if (fits) {
      for (const auto& [rank, bytes] : segments)
        end = bytes.data() == end ? end + bytes.size() : copy_bytes(end, bytes);
    } else {
      end = store(end, size_bytes);
      host_.send_overflow(reader, segments);
      has_overflowed_share_ = reader == size_;
    }
    places.directory =
        store(places.directory, ShmEntry{static_cast<std::uint32_t>(reader), !fits,
                                         static_cast<std::uint32_t>(end - places.messages)});
  };
  for_each_message(outbound.segments, write_message);
  if (!outbound.share.empty()) write_message(size_, std::array{Segment{size_, outbound.share}});
  if (!head.holds_messages) used_bytes_[sequence_ % 2] = end - body;
}

std::byte* ShmExchange::next_send_buffer(std::size_t message_count, std::size_t size_bytes) {
  const std::size_t directory_bytes =
      ShmHead::holds_directory(message_count) ? 0 : message_count * sizeof(ShmEntry);
  const std::size_t wanted_bytes = directory_bytes + size_bytes;
  if (size_bytes <= ShmHead::room_bytes || wanted_bytes > reserve_limit_bytes_ ||
      make_room(sequence_ + 1, wanted_bytes) < wanted_bytes)
    return nullptr;
  return body_of(rank_, sequence_ + 1) + directory_bytes;
}

std::size_t ShmExchange::make_room(std::uint32_t sequence, std::size_t wanted_bytes) {
  std::size_t& reserved = reserved_bytes_[sequence % 2];
  if (wanted_bytes > reserved && reserved < reserve_limit_bytes_) [[unlikely]] {
    const std::size_t target = std::min(wanted_bytes + reserve_step_bytes, reserve_limit_bytes_);
    if (host_.reserve({layout_.body_offset(sequence) + reserved, target - reserved})) {
      reserved = target;
    } else {
      reserve_limit_bytes_ = target / 2;
    }
  }
  used_bytes_[sequence % 2] = std::min(wanted_bytes, reserved);
  recent_bytes_ = std::max(recent_bytes_, used_bytes_[sequence % 2]);
  return reserved;
}

inline void ShmExchange::read_head(int writer, ShmHead& head) {
  if (head.entry_count == 1 && head.holds_messages) {
    const Segment single = head.single();
    if (single.rank == rank_) inbound_.messages.push_back({writer, single.bytes});
    if (single.rank == size_) shares_.push_back({writer, 1, single.bytes});
  } else if (head.entry_count > 0) {
    read_posting(writer, head);
  }
}

inline bool ShmExchange::read_all_heads(Wait wait) {
  for (; next_writer_ < size_; ++next_writer_) {
    const bool is_own = next_writer_ == rank_;
    ShmHead& head = is_own ? own_head_ : head_of(next_writer_, sequence_);
    if (!is_own) {
      if (!await(head.sequence, wait)) return false;
      inbound_.control.merge(head.control);
    }
    read_head(next_writer_, head);
  }
  return true;
}

bool ShmExchange::climb_tree(BarrierTree& tree, Wait wait) {
  if (has_published_) return true;
  for (; next_writer_ < std::ssize(tree.children()); ++next_writer_) {
    ShmSummary& summary = summary_of(tree.children()[next_writer_]);
    if (!await(summary.sequence, wait)) return false;
    tree.add_child(summary);
  }
  tree.publish(summary_of(rank_), sequence_);
  has_published_ = true;
  next_writer_ = 0;
  return true;
}

bool ShmExchange::read_listed_heads(BarrierTree& tree, Wait wait) {
  if (!climb_tree(tree, wait) || !await(summary_of(0).sequence, wait)) return false;
  if (next_writer_ == size_) return true;
  next_writer_ = size_;
  const ShmSummary& whole = summary_of(0);
  inbound_.control = whole.control;
  if (whole.contents == ShmSummary::Contents::reduced)
    shares_.push_back({0, size_, std::span(whole.value).first(whole.value_bytes)});
  if (whole.contents != ShmSummary::Contents::postings) return true;
  for (int writer = 0; writer < size_; ++writer) {
    // The summary is looked up anew, since reading rank 0's posting may move its mapping.
    if (tree.is_reader_of(writer, summary_of(0)))
      read_head(writer, writer == rank_ ? own_head_ : head_of(writer, sequence_));
  }
  return true;
}

bool ShmExchange::barrier(Wait wait) {
  if (!(tree_ ? read_listed_heads(*tree_, wait) : read_all_heads(wait))) return false;
  if (!overflow_.empty()) [[unlikely]]
    receive_overflow();
  inbound_.shares = shares_;
  reclaim_lines();
  return true;
}

bool ShmExchange::await(std::uint32_t& sequence, Wait wait) const {
  int spins = wait == Wait::poll || is_oversubscribed_ ? 0 : spins_before_yielding;
  int yields_left = wait == Wait::poll ? 0 : yields_in_a_while;
  while (std::atomic_ref(sequence).load(std::memory_order_acquire) != sequence_) {
    if (spins > 0) {
      --spins;
      pause_in_spin();
      continue;
    }
    host_.progress();
    if (wait != Wait::block && yields_left-- == 0) return false;
    sched_yield();
  }
  return true;
}

void ShmExchange::read_posting(int writer, ShmHead& head) {
  const auto reader_of = [](const ShmEntry& entry) { return static_cast<int>(entry.reader); };
  const bool is_in_body = !head.holds_messages;
  const PostingPlaces places = ShmLayout::places(head, body_of(writer, sequence_));
  const std::span directory(reinterpret_cast<const ShmEntry*>(places.directory), head.entry_count);
  const auto mine =
      writer == rank_ ? directory.end() : std::ranges::lower_bound(directory, rank_, {}, reader_of);
  const bool has_message = mine != directory.end() && reader_of(*mine) == rank_;
  const bool has_share = reader_of(directory.back()) == size_;
  if (!has_message && !has_share) return;

  // These are offsets and not pointers, since mapping more of the body may move it and the heads.
  const auto extent_of = [&](const ShmEntry& entry) {
    return std::tuple(&entry == directory.data() ? 0 : (&entry - 1)->end, entry.end,
                      entry.is_overflow != 0);
  };
  const auto share = extent_of(directory.back());
  const auto message = has_message ? extent_of(*mine) : share;
  const std::byte* messages = places.messages;
  if (is_in_body) {
    const std::size_t start = messages - body_of(writer, sequence_);
    const std::size_t read_bytes = start + std::get<1>(has_share ? share : message);
    if (read_bytes > bodies_[writer][sequence_ % 2].size()) [[unlikely]]
      map_window(writer, sequence_ % 2, std::min(2 * read_bytes, layout_.body_bytes()));
    recently_read_bytes_[writer] = std::max(recently_read_bytes_[writer], read_bytes);
    messages = body_of(writer, sequence_) + start;
  }

  const auto contents = [&](const auto& extent, bool is_share, std::size_t place) {
    const auto [begin, end, is_overflow] = extent;
    const Bytes bytes(messages + begin, messages + end);
    if (is_overflow)
      overflow_.push_back({writer, is_share, load<std::uint64_t>(bytes.data()), place});
    if (is_in_body) prefetch_start(bytes, prefetch_to_read);
    return bytes;
  };
  if (has_share) shares_.push_back({writer, 1, contents(share, true, shares_.size())});
  if (has_message)
    inbound_.messages.push_back({writer, contents(message, false, inbound_.messages.size())});
}

void ShmExchange::map_window(int writer, std::uint32_t turn, std::size_t size_bytes) {
  bodies_[writer][turn] = host_.map_body(writer, turn, size_bytes);
  regions_[writer] = bodies_[writer][0].data() - ShmLayout::heads_bytes;
  has_wide_windows_ = has_wide_windows_ || size_bytes > layout_.least_window_bytes();
}

void ShmExchange::narrow_windows() {
  has_wide_windows_ = false;
  for (int writer = 0; writer < size_; ++writer) {
    const std::size_t read_bytes = std::exchange(recently_read_bytes_[writer], 0);
    if (writer == rank_) continue;
    has_wide_windows_ = has_wide_windows_ || read_bytes > layout_.least_window_bytes();
    const std::size_t kept_bytes = std::max(read_bytes, layout_.least_window_bytes());
    for (const std::uint32_t turn : {0, 1}) {
      if (bodies_[writer][turn].size() > 4 * kept_bytes) map_window(writer, turn, kept_bytes);
    }
  }
}

void ShmExchange::receive_overflow() {
  std::size_t all_bytes = 0;
  std::size_t share_bytes = 0;
  for (const Overflow& item : overflow_) {
    all_bytes += item.size_bytes;
    share_bytes += item.is_share ? item.size_bytes : 0;
  }
  overflow_bytes_.clear();
  inbound_.is_incomplete = !overflow_bytes_.try_to_reserve(all_bytes);
  // Shares are kept even if the messages are dropped, since one may hold a rank's error message.
  const bool keeps_shares = overflow_bytes_.try_to_reserve(share_bytes);

  for (const auto& [writer, is_share, size_bytes, place] : overflow_) {
    MutableBytes room;
    if (is_share ? keeps_shares : !inbound_.is_incomplete) {
      room = {overflow_bytes_.extend(size_bytes), size_bytes};
      host_.receive_overflow(room, writer, is_share);
    } else {
      host_.discard_overflow(size_bytes, writer, is_share);
    }
    (is_share ? shares_[place].bytes : inbound_.messages[place].bytes) = room;
  }
  overflow_.clear();
}

void ShmExchange::trim() {
  trim_all({&overflow_bytes_});
  if (has_wide_windows_) narrow_windows();
  // Others may still be reading the latest body.
  const std::size_t kept_bytes =
      std::max({std::exchange(recent_bytes_, 0), used_bytes_[sequence_ % 2],
                layout_.least_body_bytes(), Buffer::idle_bytes}) +
      reserve_step_bytes;
  for (const std::uint32_t turn : {0, 1}) {
    std::size_t& reserved = reserved_bytes_[turn];
    if (reserved <= kept_bytes + (kept_bytes / 4)) continue;
    host_.release({layout_.body_offset(turn) + kept_bytes, reserved - kept_bytes});
    reserved = kept_bytes;
    used_bytes_[turn] = std::min(used_bytes_[turn], reserved);
  }
  reserve_limit_bytes_ = layout_.body_bytes();
}

void ShmExchange::reclaim_lines() const {
  // All ranks have finished reading the other body, but their caches still hold its lines.
  // Prefetching them for writing here overlaps the invalidations with the superstep's computation.
  prefetch_start({body_of(rank_, sequence_ + 1), used_bytes_[(sequence_ + 1) % 2]},
                 prefetch_to_write);
}

}  // namespace bsp::detail
