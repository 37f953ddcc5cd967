#pragma once

#include <algorithm>
#include <vector>

// The rule behind `balanced_grid`, which the cost models follow too.

namespace bsp::detail {

/// In rising order. The root of a square comes twice.
inline std::vector<int> divisors_of(int product) {
  std::vector<int> divisors;
  for (int divisor = 1; divisor <= product / divisor; ++divisor) {
    if (product % divisor == 0) divisors.insert(divisors.end(), {divisor, product / divisor});
  }
  std::ranges::sort(divisors);
  return divisors;
}

/// Splits `product` into `count` factors, in falling order and none above `most`, so that the
/// largest is as small as possible. Empty if there is no such split.
inline std::vector<int> flattest_factors(int product, int count, int most) {
  if (count == 1) return product <= most ? std::vector{product} : std::vector<int>();
  for (const int factor : divisors_of(product)) {
    if (factor > most) break;
    std::vector<int> rest = flattest_factors(product / factor, count - 1, factor);
    if (rest.empty()) continue;
    rest.insert(rest.begin(), factor);
    return rest;
  }
  return {};
}

}  // namespace bsp::detail
