#pragma once

#include <bit>
#include <cstdint>

// Which ranks, and which of a rank's supersteps, a ledger's timeline has.

namespace bsp::detail {

[[nodiscard]] constexpr bool is_rank_on_timeline(int rank, int p) {
  constexpr int most_ranks = 64;
  return rank % ((p + most_ranks - 1) / most_ranks) == 0;
}

[[nodiscard]] constexpr bool is_step_on_timeline(std::uint64_t step) {
  constexpr std::uint64_t first_steps = 128;
  constexpr std::uint64_t window_steps = 16;
  return step < first_steps || step - std::bit_floor(step) < window_steps;
}

}  // namespace bsp::detail
