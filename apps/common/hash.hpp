#pragma once

#include <cstdint>

namespace apps {

/// SplitMix64's hash of a counter. The built-in inputs are generated from it, so that they do not
/// depend on how they are divided among the ranks.
[[nodiscard]] constexpr std::uint64_t splitmix64(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
  return bits ^ (bits >> 31);
}

/// The hash of a counter as a number in [0, 1).
[[nodiscard]] constexpr double scrambled_fraction(std::uint64_t counter) {
  return static_cast<double>(splitmix64(counter) >> 11) * 0x1p-53;
}

}  // namespace apps
