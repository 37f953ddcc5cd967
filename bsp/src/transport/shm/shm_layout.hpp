#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "core/buffer.hpp"
#include "core/system.hpp"
#include "transport/transport.hpp"

// The layout of the shared-memory region in which one rank posts its part of each exchange.
//
// A posting consists of a directory, sorted by reader, and the messages. Its head is one cache
// line, which also holds the directory if that fits, and the messages if they fit too. The rest is
// in a body. A rank writes exchange s + 2 only after all ranks have posted s + 1, and so have
// finished reading s. Two bodies therefore suffice, used alternately. There are four heads, so that
// the writer can prefetch the next one for writing while it waits for the readers, and its next
// store does not miss the cache.

namespace bsp::detail {

/// The directory entry of one message. The message starts where the previous one ends.
struct ShmEntry {
  std::uint32_t reader : 31;      // the number of ranks here marks the share
  std::uint32_t is_overflow : 1;  // it did not fit, and only its length is stored
  std::uint32_t end;
};

/// The cache line that readers poll: the barrier flag, the control word and a short payload.
struct alignas(cache_line_bytes) ShmHead {
  static constexpr std::size_t room_bytes = 40;
  static constexpr std::size_t single_message_bytes = room_bytes - sizeof(ShmEntry);

  /// Stored last, with release; loaded first, with acquire.
  std::uint32_t sequence;
  std::uint16_t entry_count;
  bool holds_messages;
  Control control;
  alignas(8) std::array<std::byte, room_bytes> room;

  /// The fast path for a posting of one short message, the most common and latency-critical case.
  void hold_single(const Segment& segment) {
    entry_count = 1;
    holds_messages = true;
    const ShmEntry entry{static_cast<std::uint32_t>(segment.rank), 0,
                         static_cast<std::uint32_t>(segment.bytes.size())};
    copy_short_bytes(store(room.data(), entry), segment.bytes);
  }
  [[nodiscard]] Segment single() const {
    const auto entry = load<ShmEntry>(room.data());
    return {static_cast<int>(entry.reader), std::span(room).subspan(sizeof entry, entry.end)};
  }

  [[nodiscard]] static bool holds_directory(std::size_t entries) {
    return entries * sizeof(ShmEntry) <= room_bytes;
  }
  [[nodiscard]] std::atomic_ref<std::uint32_t> atomic_sequence() {
    return std::atomic_ref(sequence);
  }
};

static_assert(sizeof(ShmHead) == cache_line_bytes);
static_assert(std::atomic_ref<std::uint32_t>::is_always_lock_free);

struct PostingPlaces {
  std::byte* directory;
  std::byte* messages;
};

/// The sizes and offsets of the heads and bodies within a region.
class ShmLayout {
 public:
  static constexpr std::size_t head_count = 4;
  /// Each head has its own page. Otherwise the readers' hardware would prefetch the next head.
  static constexpr std::size_t head_spacing_bytes = 4096 + cache_line_bytes;
  static constexpr std::size_t heads_bytes = head_count * 4096;

  ShmLayout(int rank_count, std::size_t body_limit_bytes)
      : least_body_bytes_(rank_count * (sizeof(ShmEntry) + sizeof(std::uint64_t))),
        body_bytes_(std::max(least_body_bytes_, body_limit_bytes)),
        body_spacing_bytes_(round_up(heads_bytes + body_bytes_, largest_page_bytes) - heads_bytes) {
  }

  /// The size of a posting whose messages all overflow: an entry and a length for each.
  [[nodiscard]] std::size_t least_body_bytes() const { return least_body_bytes_; }
  [[nodiscard]] std::size_t body_bytes() const { return body_bytes_; }
  /// How much of each body a reader always has mapped. It covers the largest directory.
  [[nodiscard]] std::size_t least_window_bytes() const {
    return round_up(least_body_bytes_, heads_bytes);
  }
  [[nodiscard]] std::size_t size_bytes() const { return heads_bytes + (2 * body_spacing_bytes_); }

  [[nodiscard]] std::size_t body_offset(std::uint32_t sequence) const {
    return heads_bytes + ((sequence % 2) * body_spacing_bytes_);
  }
  [[nodiscard]] static ShmHead& head(std::byte* region, std::uint32_t sequence) {
    const std::size_t turn = sequence % head_count;
    return *reinterpret_cast<ShmHead*>(region + (turn * head_spacing_bytes));
  }

  [[nodiscard]] static PostingPlaces places(ShmHead& head, std::byte* body) {
    const std::size_t directory_bytes = head.entry_count * sizeof(ShmEntry);
    if (!ShmHead::holds_directory(head.entry_count)) return {body, body + directory_bytes};
    return {head.room.data(), head.holds_messages ? head.room.data() + directory_bytes : body};
  }

 private:
  /// The second body is mapped separately, so it must start on a page boundary for any page size.
  static constexpr std::size_t largest_page_bytes = std::size_t{64} << 10;

  std::size_t least_body_bytes_;
  std::size_t body_bytes_;
  std::size_t body_spacing_bytes_;
};

}  // namespace bsp::detail
