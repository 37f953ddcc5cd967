#include "gpu/residence.hpp"

#include <algorithm>

namespace bsp::detail {

void Residence::resize(std::size_t size) {
  size_ = size;
  runs_.erase(runs_.lower_bound(std::max<std::size_t>(size, 1)), runs_.end());
}

void Residence::set(Range range, Side side) {
  if (range.count == 0) return;
  const std::size_t end = range.first + range.count;
  const Side after = side_of(end);
  runs_.erase(runs_.lower_bound(range.first), runs_.upper_bound(end));
  if (range.first == 0 || side_of(range.first - 1) != side) runs_.emplace(range.first, side);
  if (end < size_ && after != side) runs_.emplace(end, after);
}

void Residence::find(Range range, Side side, std::vector<Range>& parts) const {
  const std::size_t end = range.first + range.count;
  if (range.count == 0) return;
  for (auto run = std::prev(runs_.upper_bound(range.first)); run != runs_.end() && run->first < end;
       ++run) {
    if (run->second != side) continue;
    const auto next = std::next(run);
    const std::size_t first = std::max<std::size_t>(run->first, range.first);
    parts.push_back({first, std::min(next == runs_.end() ? size_ : next->first, end) - first});
  }
}

}  // namespace bsp::detail
