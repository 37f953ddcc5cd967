#pragma once

#include <cstddef>
#include <cstdint>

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
  int rank = -1;
};

inline constinit const Lane no_lane{};
inline constinit Lane* const no_lanes = const_cast<Lane*>(&no_lane);

/// The first probe into a hash table of lanes. A rank that does not exist never has a lane, so the
/// lookup is also its check.
struct Lanes {
  Lane* const* slots = &no_lanes;
  std::uint32_t mask = 0;

  /// Null unless a record for `rank` can be appended at once.
  [[nodiscard]] Lane* ready(int rank) const {
    Lane* lane = slots[static_cast<std::uint32_t>(rank) & mask];
    return lane->rank == rank && lane->cursor < lane->limit ? lane : nullptr;
  }
};

struct Endpoint {
  std::byte* data = nullptr;
  std::size_t size = 0;
  Lanes writes;
  Lanes reads;
  /// Where the results of the reads go. These streams never leave the rank.
  Lanes landings;
};

/// What a moved-from container refers to: it is empty, and sends every request down the slow path.
inline constinit const Endpoint no_endpoint{};

}  // namespace bsp::detail
