#include "gpu/pinned_ranges.hpp"

#include <algorithm>
#include <cstdint>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

/// A joined range may be this many times as long as the copy that asks for it. Without a limit, a
/// window that slides over an array would pin all before it again in each step.
constexpr std::size_t most_growth = 4;

MutableBytes whole_pages(MutableBytes bytes) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(bytes.data()) % page_bytes();
  return {bytes.data() - before, round_up(before + bytes.size(), page_bytes())};
}

}  // namespace

auto PinnedRanges::overlapping(MutableBytes bytes)
    -> std::pair<Ranges::iterator, Ranges::iterator> {
  auto first = ranges_.lower_bound(bytes.data());
  if (first != ranges_.begin() && std::prev(first)->second.end > bytes.data()) --first;
  return {first, ranges_.lower_bound(bytes.data() + bytes.size())};
}

bool PinnedRanges::covers(MutableBytes bytes) {
  const auto [first, last] = overlapping(bytes);
  return first != last && first->first <= bytes.data() &&
         bytes.data() + bytes.size() <= first->second.end;
}

void PinnedRanges::pin(Driver& driver, MutableBytes bytes) {
  if (covers(bytes)) return;
  MutableBytes pages = whole_pages(bytes);
  const auto [first, last] = overlapping(pages);
  if (first != last) {
    const MutableBytes joined(std::min(first->first, pages.data()),
                              std::max(std::prev(last)->second.end, pages.data() + pages.size()));
    if (joined.size() <= most_growth * pages.size()) pages = joined;
    ranges_.erase(first, last);
  }
  ranges_.emplace(pages.data(), Pinned{pages.data() + pages.size(), driver.pin(pages)});
}

void PinnedRanges::release_straddled(MutableBytes bytes) {
  if (bytes.empty() || covers(bytes)) return;
  const auto [first, last] = overlapping(bytes);
  ranges_.erase(first, last);
}

}  // namespace bsp::detail
