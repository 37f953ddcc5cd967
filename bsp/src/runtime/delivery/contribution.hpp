#pragma once

#include <span>

#include "transport/transport.hpp"

// A collective travels in the same exchange as the superstep's puts and gets. These types hold what
// it sends and what it receives.

namespace bsp::detail {

/// What this rank gives to a collective. See Outbound for `share`, `combiner` and `segments`.
struct Contribution {
  Bytes share{};
  Combiner combiner{};
  /// At most one for each rank.
  std::span<const Segment> segments{};
  /// Tells all ranks that this one's data follows in further exchanges.
  bool has_more_chunks = false;
  /// Points to the input, if the collective reads it after the sync. Should a put or a get write to
  /// the program's memory first, the sync redirects `*input` to a copy from before.
  Bytes* input = nullptr;
};

/// What the ranks gave to a collective, in order of rank. Valid until the next exchange.
struct ReceivedContributions {
  std::span<const Share> shares;
  std::span<const Segment> segments;
  /// Whether any rank set Contribution::has_more_chunks.
  bool has_more_chunks = false;
};

}  // namespace bsp::detail
