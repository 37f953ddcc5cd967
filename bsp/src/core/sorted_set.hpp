#pragma once

#include <algorithm>
#include <vector>

namespace bsp::detail {

template <class T>
void sort_and_drop_repeats(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace bsp::detail
