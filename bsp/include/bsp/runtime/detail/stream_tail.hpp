#pragma once

#include <cstddef>
#include <cstdint>

#include <bsp/core/bytes.hpp>

// The part of a container's state that the inlined fast paths of put, get and send need.

namespace bsp::detail {

// A request for one element is a 4-byte tag, followed by the value if it is a write. The tag of a
// put or get is the index; that of an accumulate is `first_accumulate_tag` plus the index. Tags
// from `first_long_tag` on start longer records.
using RecordTag = std::uint32_t;
inline constexpr RecordTag first_accumulate_tag = 0x8000'0000;
inline constexpr RecordTag first_long_tag = 0xC000'0000;

/// The append position in a container's stream of requests for one target rank.
struct StreamTail {
  std::byte* cursor = nullptr;
  /// One more record fits while the cursor is below this. Null until the superstep's first request.
  std::byte* limit = nullptr;
  /// For gets, the append position in the list of destination addresses.
  std::byte* destination = nullptr;
  /// The target rank; negative in an unused slot of the TailTable.
  int rank = -1;
  /// The index of the stream in its table.
  std::uint32_t stream = 0;

  [[nodiscard]] bool is_ready_for(int target) const { return rank == target && cursor < limit; }
};

template <class Word>
struct [[gnu::packed]] StreamWord {
  Word bits;
};

/// Has the effect of `store`, but writes small values as typed words. A memcpy may alias anything,
/// whereas these stores let the compiler keep the TailTable in registers through a loop of puts.
template <class T>
std::byte* store_in_stream(std::byte* to, const T& value) {
  using Word = std::conditional_t<sizeof(T) % 8 == 0, std::uint64_t, std::uint32_t>;
  if constexpr (sizeof(T) % sizeof(Word) == 0 && sizeof(T) <= 4 * sizeof(Word)) {
    for (std::size_t at = 0; at < sizeof(T); at += sizeof(Word)) {
      auto* word = reinterpret_cast<StreamWord<Word>*>(to + at);
      word->bits = load<Word>(bytes_of(value).data() + at);
    }
    return to + sizeof(T);
  } else {
    return store(to, value);
  }
}

inline constinit const StreamTail no_tail{};

/// A hash table of StreamTails, keyed by rank. Inlined code makes only the first probe. An invalid
/// rank never has an entry, so a hit also validates the rank.
struct TailTable {
  StreamTail* slots = const_cast<StreamTail*>(&no_tail);
  std::uint32_t mask = 0;

  [[nodiscard]] StreamTail& first_probe(int rank) const {
    return slots[static_cast<std::uint32_t>(rank) & mask];
  }
};

/// The fast-path state of a container, stored inside the Var, Array or Queue to save a load in each
/// call. When newly constructed or moved from it is empty, so every request takes the slow path.
struct Endpoint {
  std::byte* data = nullptr;
  std::size_t size = 0;
  TailTable writes;
  TailTable reads;
};

}  // namespace bsp::detail
