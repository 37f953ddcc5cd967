#pragma once

#include <string>

#include "sort/steps.hpp"

namespace apps::sort {

/// The names that `make_keys` takes.
[[nodiscard]] std::vector<std::string> key_kinds();

/// One rank's block of n keys.
[[nodiscard]] std::vector<Key> make_keys(const std::string& kind, std::size_t n, int rank, int p);

/// The same for any order of the keys, and additive over ranks.
[[nodiscard]] std::uint64_t checksum(std::span<const Key> keys);

}  // namespace apps::sort
