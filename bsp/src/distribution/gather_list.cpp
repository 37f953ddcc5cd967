#include "distribution/gather_list.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace bsp::detail {

GatherList::GatherList(std::span<const std::size_t> indices) {
  constexpr std::size_t least_mean_run = 8;
  const std::size_t most_runs = std::max<std::size_t>(indices.size() / least_mean_run, 1);
  for (const std::size_t index : indices) {
    if (runs_.size() > most_runs) break;
    if (!runs_.empty() && runs_.back().count == 1) runs_.back().stride = index - runs_.back().first;
    if (runs_.empty() || index != runs_.back().first + (runs_.back().count * runs_.back().stride))
      runs_.push_back({index, 0, 1});
    ++runs_.back().count;
  }
  if (runs_.size() <= most_runs) return;
  runs_ = std::vector<StridedRun>();
  if (std::ranges::max(indices) <= std::numeric_limits<std::uint32_t>::max()) {
    narrow_.assign(indices.begin(), indices.end());
  } else {
    wide_.assign(indices.begin(), indices.end());
  }
}

template <class Width>
void GatherList::gather_as(std::byte* packed, const std::byte* from, Width width) const {
  const auto take = [&](std::size_t index) {
    std::memcpy(packed, from + (index * width), width);
    packed += width;
  };
  for (const auto [first, count, stride] : runs_) {
    if (stride == 1) {
      packed = copy_bytes(packed, {from + (first * width), count * width});
      continue;
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) take(first + (i * stride));
  }
#pragma GCC unroll 4
  for (const std::size_t index : std::span(narrow_)) take(index);
  for (const std::size_t index : std::span(wide_)) take(index);
}

void GatherList::gather(std::byte* packed, const std::byte* from, std::size_t element_bytes) const {
  // With a constant width, each copy is a few moves.
  const auto has_gathered = [&]<std::size_t... Width>() {
    return ((element_bytes == Width &&
             (gather_as(packed, from, std::integral_constant<std::size_t, Width>()), true)) ||
            ...);
  };
  if (!has_gathered.operator()<8, 4, 12, 16, 24, 32>()) gather_as(packed, from, element_bytes);
}

}  // namespace bsp::detail
