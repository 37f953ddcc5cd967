#pragma once

#include <cstddef>
#include <cstdint>

#include <bsp/core/bytes.hpp>

// The little that an inlined put, get or send has to see of a container.

namespace bsp::detail {

// A request for one element is a 4-byte tag, then the value if it has one. The tag is the index
// plus the first tag of its kind.
using RecordTag = std::uint32_t;
inline constexpr RecordTag first_accumulate_tag = 0x8000'0000;
inline constexpr RecordTag first_long_tag = 0xC000'0000;

/// The open end of the stream of requests for one rank.
struct Lane {
  std::byte* cursor = nullptr;
  /// One more record fits while the cursor is below this. Null until the superstep's first request.
  std::byte* limit = nullptr;
  /// For reads, the open end of the list of places for their results.
  std::byte* landing = nullptr;
  /// Negative in a free slot.
  int rank = -1;
  /// The stream's number in its table.
  std::uint32_t stream = 0;

  [[nodiscard]] bool is_ready_for(int target) const { return rank == target && cursor < limit; }
};

template <class Word>
struct [[gnu::packed]] StreamWord {
  Word bits;
};

/// Like `store`. But after a memcpy the compiler must assume that anything has changed, and after
/// a store of this type it can keep the table of lanes in registers through a loop of puts.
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

inline constinit const Lane no_lane{};

/// A hash table of lanes, of which inlined code makes the first probe. A rank that does not exist
/// never has a lane, so the lookup is also its check.
struct Lanes {
  Lane* slots = const_cast<Lane*>(&no_lane);
  std::uint32_t mask = 0;

  [[nodiscard]] Lane& first_probe(int rank) const {
    return slots[static_cast<std::uint32_t>(rank) & mask];
  }
};

/// Lies in the Var, Array or Queue itself, to save a load in each call. As first made, or moved
/// from, it is empty and sends every request down the slow path.
struct Endpoint {
  std::byte* data = nullptr;
  std::size_t size = 0;
  Lanes writes;
  Lanes reads;
};

}  // namespace bsp::detail
