#include "runtime/delivery/conflict_check.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "runtime/delivery/array_access.hpp"

namespace bsp::detail {
namespace {

enum class Use : std::uint8_t { put, unbuffered_put, accumulate, get, unbuffered_get };
constexpr std::array use_names{"put", "put_unbuffered", "accumulate", "get", "get_unbuffered"};

struct Touch {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  int source = 0;
  Use use = Use::get;

  [[nodiscard]] bool writes() const { return use < Use::get; }
  [[nodiscard]] bool is_unbuffered() const {
    return use == Use::unbuffered_put || use == Use::unbuffered_get;
  }
};

Use use_of(Form form, bool is_read) {
  if (form == Form::unbuffered_range || form == Form::direct_range)
    return is_read ? Use::unbuffered_get : Use::unbuffered_put;
  if (is_read) return Use::get;
  return form == Form::accumulate_range ? Use::accumulate : Use::put;
}

bool clash(const Touch& a, const Touch& b) {
  if (a.is_unbuffered() || b.is_unbuffered()) return a.writes() || b.writes();
  return a.writes() && b.writes() && a.source != b.source &&
         (a.use == Use::put || b.use == Use::put);
}

void sweep(const Container& array, std::vector<Touch>& touches, int rank) {
  std::ranges::stable_sort(touches, {}, &Touch::first);
  // For each Use: the access that ends last so far, and the one that ends last among those from
  // other ranks than that.
  std::array<std::array<Touch, 2>, use_names.size()> furthest{};
  for (const Touch& touch : touches) {
    for (const auto& rivals : furthest) {
      for (const Touch& rival : rivals) {
        if (rival.end <= touch.first || !clash(rival, touch)) continue;
        throw RequestFault(
            touch.source,
            fmt::format("BSP_CHECK: its {} overlaps rank {}'s {} at element {} of {} on rank {}",
                        use_names.at(static_cast<int>(touch.use)), rival.source,
                        use_names.at(static_cast<int>(rival.use)), touch.first, array.name(),
                        rank));
      }
    }
    auto& [best, other] = furthest.at(static_cast<int>(touch.use));
    if (touch.end > best.end) {
      if (best.source != touch.source) other = best;
      best = touch;
    } else if (touch.source != best.source && touch.end > other.end) {
      other = touch;
    }
  }
}

}  // namespace

void require_no_conflicts(std::span<const Section> reads, std::span<const Section> writes,
                          int rank) {
  std::map<std::uint64_t, std::pair<const Container*, std::vector<Touch>>> by_array;
  for (const bool is_read : {false, true}) {
    for (const Section& section : is_read ? reads : writes) {
      if (section.container->kind >= ContainerKind::queue) continue;
      auto& entry = by_array[section.container->id];
      entry.first = section.container;
      (is_read ? for_each_read : for_each_write)(
          *section.container, section.records, {section.source, rank}, [&](Form form, Range range) {
            entry.second.push_back(
                {range.first, range.first + range.count, section.source, use_of(form, is_read)});
          });
    }
  }
  for (auto& [id, entry] : by_array) sweep(*entry.first, entry.second, rank);
}

}  // namespace bsp::detail
