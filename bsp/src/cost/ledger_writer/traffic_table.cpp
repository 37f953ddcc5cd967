#include "cost/ledger_writer/traffic_table.hpp"

#include <bit>
#include <ranges>

namespace bsp::detail {
namespace {

/// Up to `few_targets` targets in a superstep are listed singly, without looking for ranges. Up to
/// `most_listed_targets` are always recorded exactly.
constexpr std::size_t few_targets = 16;
constexpr std::size_t most_listed_targets = 64;
constexpr std::size_t most_ranges_a_superstep = 16;
/// Bounds the memory for a pattern that changes in every superstep.
constexpr std::size_t most_ranges = 256;

/// The ranks on the same side of `own_rank` as `rank`, in the same band of distance: 1 to 3, 4 to
/// 15, and so on.
RankRange band_of(int rank, int own_rank, int rank_count) {
  const auto distance = static_cast<unsigned>(std::abs(rank - own_rank));
  const int nearest = 1 << ((std::bit_width(distance) - 1) / 2 * 2);
  const int room = rank > own_rank ? rank_count - 1 - own_rank : own_rank;
  const int farthest = std::min((4 * nearest) - 1, room);
  return {rank > own_rank ? own_rank + nearest : own_rank - farthest, farthest - nearest + 1};
}

}  // namespace

void TrafficTable::add(const TrafficCounter& counter, std::span<const int> members, int own_rank,
                       int rank_count) {
  const auto in_context = [&](int rank) { return members.empty() ? rank : members[rank]; };
  if (counter.messages().size() <= few_targets) {
    for (const auto& [to, bytes] : counter.messages()) add_row({in_context(to), 1}, 1, bytes);
  } else {
    std::vector<TrafficCounter::Amount> messages(counter.messages().begin(),
                                                 counter.messages().end());
    for (TrafficCounter::Amount& message : messages) message.rank = in_context(message.rank);
    add_many(std::move(messages), own_rank, rank_count);
  }

  if (counter.bytes_to_each() == 0) return;
  if (members.empty()) {
    add_row({Traffic::each_other_rank, 1}, 1, counter.bytes_to_each());
    return;
  }
  std::vector<TrafficCounter::Amount> messages;
  messages.reserve(members.size());
  for (const int member : members) {
    if (member != own_rank) messages.push_back({member, counter.bytes_to_each()});
  }
  add_many(std::move(messages), own_rank, rank_count);
}

void TrafficTable::add_many(std::vector<TrafficCounter::Amount> messages, int own_rank,
                            int rank_count) {
  if (!std::ranges::is_sorted(messages, {}, &TrafficCounter::Amount::rank))
    std::ranges::sort(messages, {}, &TrafficCounter::Amount::rank);
  if (messages.size() > few_targets && try_to_add_as_ranges(messages)) return;
  if (messages.size() > most_listed_targets) {
    add_by_distance(messages, own_rank, rank_count);
    return;
  }
  for (const auto& [to, bytes] : messages) add_row({to, 1}, 1, bytes);
}

bool TrafficTable::try_to_add_as_ranges(std::span<const TrafficCounter::Amount> messages) {
  if (range_count_ >= most_ranges) return false;
  std::vector<std::pair<RankRange, std::uint64_t>> ranges;
  for (const auto& [to, bytes] : messages) {
    if (!ranges.empty() && ranges.back().second == bytes && ranges.back().first.try_to_append(to))
      continue;
    if (ranges.size() == most_ranges_a_superstep) return false;
    ranges.emplace_back(RankRange{to, 1}, bytes);
  }
  for (const auto& [targets, bytes] : ranges)
    add_row(targets, targets.count, targets.count * bytes);
  return true;
}

void TrafficTable::add_by_distance(std::span<const TrafficCounter::Amount> messages, int own_rank,
                                   int rank_count) {
  while (!messages.empty()) {
    const RankRange band = band_of(messages[0].rank, own_rank, rank_count);
    std::size_t count = 0;
    std::uint64_t bytes = 0;
    for (; count < messages.size() && messages[count].rank < band[band.count]; ++count)
      bytes += messages[count].bytes;
    add_row(band, count, bytes);
    messages = messages.subspan(count);
  }
}

void TrafficTable::add_row(RankRange targets, std::uint64_t message_count,
                           std::uint64_t all_bytes) {
  const std::uint64_t mean_bytes = message_count == 1 ? all_bytes : all_bytes / message_count;
  const auto size_class =
      static_cast<int>(std::bit_width(std::max<std::uint64_t>(mean_bytes, 1) - 1));
  const auto [place, is_new] =
      rows_.try_emplace({targets, size_class},
                        Traffic{targets.first, size_class, 0, 0, targets.count, targets.stride});
  if (is_new && targets.count > 1) ++range_count_;
  place->second.messages += static_cast<double>(message_count);
  place->second.bytes += static_cast<double>(all_bytes);
}

std::vector<Traffic> TrafficTable::rows() const {
  const auto rows = std::views::values(rows_);
  return {rows.begin(), rows.end()};
}

}  // namespace bsp::detail
