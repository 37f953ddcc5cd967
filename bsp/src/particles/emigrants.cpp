#include "particles/emigrants.hpp"

#include <numeric>

#include <fmt/format.h>

namespace bsp::detail {

void sort_by_rank(std::vector<Emigrant>& emigrants, int p) {
  if (std::ssize(emigrants) < p) {
    std::ranges::stable_sort(emigrants, {}, &Emigrant::rank);
    return;
  }
  std::vector<std::size_t> next(p);
  for (const Emigrant& one : emigrants) ++next[one.rank];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::vector<Emigrant> sorted(emigrants.size());
  for (const Emigrant& one : emigrants) sorted[next[one.rank]++] = one;
  emigrants.swap(sorted);
}

ReceivedParts send_rows(Team& team, const Call& call, std::vector<Emigrant>& emigrants,
                        std::size_t row_bytes, FunctionRef<void(std::size_t, std::byte*)> pack) {
  for (const auto& [rank, index] : emigrants) {
    if (rank >= 0 && rank < team.size()) continue;
    team.throw_usage(fmt::format("migrate sends item {} to rank {}, but the ranks are 0..{}", index,
                                 rank, team.size() - 1),
                     &call.site);
  }
  sort_by_rank(emigrants, team.size());
  Buffer packed(MemoryBlock::Use::temporary);
  packed.reserve(emigrants.size() * row_bytes);
  std::vector<PartRun> parts;
  for (auto next = emigrants.begin(); next != emigrants.end();) {
    const std::int64_t rank = next->rank;
    const std::size_t start = packed.size();
    for (; next != emigrants.end() && next->rank == rank; ++next)
      pack(next->index, packed.extend(row_bytes));
    add_part(parts, static_cast<int>(rank), packed.size() - start);
  }
  ReceivedParts arrived;
  arrived.exchange(team, call, packed.bytes(), parts);
  return arrived;
}

void send_items(World& world, Bytes items, const ElementType& type,
                std::vector<Emigrant>& emigrants, FunctionRef<void(Bytes)> take, const Site& site) {
  const std::size_t width = type.size_bytes;
  const ReceivedParts arrived =
      send_rows(team_of(world), {"migrate", site, &type}, emigrants, width,
                [&](std::size_t index, std::byte* to) {
                  copy_short_bytes(to, items.subspan(index * width, width));
                });
  take(arrived.all());
}

}  // namespace bsp::detail
