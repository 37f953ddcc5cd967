#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bsp::detail {

/// Where one rank waits.
struct Sighting {
  /// The same for ranks that wait for each other.
  std::uint32_t channel = 0;
  /// The ranks of that channel. Empty for the first `size`.
  std::vector<int> members{};
  int size = 0;
  std::string place{};

  [[nodiscard]] std::string packed() const;
  [[nodiscard]] static Sighting unpack(std::string_view packed);
};

/// Lines, each after a newline, that say who waits where, and for whom. Ranks that are not in
/// `sightings` wait nowhere.
[[nodiscard]] std::string roll_call_text(const std::map<int, Sighting>& sightings, int rank_count);

}  // namespace bsp::detail
