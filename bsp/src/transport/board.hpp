#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "core/buffer.hpp"
#include "core/system.hpp"
#include "transport/transport.hpp"

// The layout of the shared memory in which one rank posts its part of each exchange.
//
// A posting is a directory, sorted by reader, and the messages. Its head is one cache line, which
// also holds the directory if that fits, and the messages if they do too. The rest is in the body.
// A rank writes exchange s + 2 only after all have posted s + 1, and so have finished reading s:
// two bodies take turns. There are more heads, so that the writer can take the next one out of the
// readers' caches while it waits for them, and its next store need not wait for the line.

namespace bsp::detail {

/// One message of a posting. It starts where the one before ends.
struct BoardEntry {
  std::uint32_t reader : 31;       // the rank count stands for the share, which all read
  std::uint32_t is_elsewhere : 1;  // there was no room, and only its length is here
  std::uint32_t end;
};

struct alignas(cache_line_bytes) BoardHead {
  static constexpr std::size_t room_bytes = 40;
  static constexpr std::size_t single_message_bytes = room_bytes - sizeof(BoardEntry);

  /// Stored last, with release; loaded first, with acquire.
  std::uint32_t sequence;
  std::uint16_t entry_count;
  bool holds_messages;
  Control control;
  alignas(8) std::array<std::byte, room_bytes> room;

  /// A posting of one short message: the commonest, and the one whose every nanosecond shows.
  void hold_single(const Piece& piece) {
    entry_count = 1;
    holds_messages = true;
    const BoardEntry entry{static_cast<std::uint32_t>(piece.rank), 0,
                           static_cast<std::uint32_t>(piece.bytes.size())};
    copy_short_bytes(store(room.data(), entry), piece.bytes);
  }
  [[nodiscard]] Piece single() const {
    const auto entry = load<BoardEntry>(room.data());
    return {static_cast<int>(entry.reader), std::span(room).subspan(sizeof entry, entry.end)};
  }

  [[nodiscard]] static bool holds_directory(std::size_t entries) {
    return entries * sizeof(BoardEntry) <= room_bytes;
  }
  [[nodiscard]] std::atomic_ref<std::uint32_t> atomic_sequence() {
    return std::atomic_ref(sequence);
  }
};

static_assert(sizeof(BoardHead) == cache_line_bytes);
static_assert(std::atomic_ref<std::uint32_t>::is_always_lock_free);

struct PostingPlaces {
  std::byte* directory;
  std::byte* messages;
};

class BoardLayout {
 public:
  static constexpr std::size_t head_count = 4;
  /// A page each, or the readers' processors would prefetch the next head.
  static constexpr std::size_t head_spacing_bytes = 4096 + cache_line_bytes;
  static constexpr std::size_t heads_bytes = head_count * 4096;

  BoardLayout(int rank_count, std::size_t body_limit_bytes)
      : least_body_bytes_(rank_count * (sizeof(BoardEntry) + sizeof(std::uint64_t))),
        body_bytes_(std::max(least_body_bytes_, body_limit_bytes)),
        body_spacing_bytes_(round_up(heads_bytes + body_bytes_, largest_page_bytes) - heads_bytes) {
  }

  /// Room for a posting in which every message is elsewhere.
  [[nodiscard]] std::size_t least_body_bytes() const { return least_body_bytes_; }
  [[nodiscard]] std::size_t body_bytes() const { return body_bytes_; }
  /// What a reader always has mapped of each body. It covers any directory.
  [[nodiscard]] std::size_t least_window_bytes() const {
    return round_up(least_body_bytes_, heads_bytes);
  }
  [[nodiscard]] std::size_t size_bytes() const { return heads_bytes + (2 * body_spacing_bytes_); }

  [[nodiscard]] std::size_t body_offset(std::uint32_t sequence) const {
    return heads_bytes + ((sequence % 2) * body_spacing_bytes_);
  }
  [[nodiscard]] static BoardHead& head(std::byte* board, std::uint32_t sequence) {
    const std::size_t turn = sequence % head_count;
    return *reinterpret_cast<BoardHead*>(board + (turn * head_spacing_bytes));
  }

  [[nodiscard]] static PostingPlaces places(BoardHead& head, std::byte* body) {
    const std::size_t directory_bytes = head.entry_count * sizeof(BoardEntry);
    if (!BoardHead::holds_directory(head.entry_count)) return {body, body + directory_bytes};
    return {head.room.data(), head.holds_messages ? head.room.data() + directory_bytes : body};
  }

 private:
  /// The second body is mapped by itself, so it starts on a page.
  static constexpr std::size_t largest_page_bytes = std::size_t{64} << 10;

  std::size_t least_body_bytes_;
  std::size_t body_bytes_;
  std::size_t body_spacing_bytes_;
};

}  // namespace bsp::detail
