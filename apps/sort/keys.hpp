#pragma once

#include <string>

#include "sort/steps.hpp"

// The built-in inputs of bsp-sort.

namespace apps::sort {

/// The names that `make_keys` takes.
[[nodiscard]] std::vector<std::string> key_kinds();

/// One rank's block of a sequence of n keys in total.
[[nodiscard]] std::vector<Key> make_keys(const std::string& kind, std::size_t n, int rank, int p);

/// A checksum that is independent of the keys' order, and can be summed over the ranks.
[[nodiscard]] std::uint64_t checksum(std::span<const Key> keys);

}  // namespace apps::sort
