#include "checkpoint/items/id_order.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <bsp/collectives/reduce.hpp>
#include <bsp/distribution/distribution.hpp>

#include "checkpoint/storage/stored_array.hpp"
#include "particles/emigrants.hpp"

namespace bsp::detail {
namespace {

struct IdBounds {
  std::int64_t low = std::numeric_limits<std::int64_t>::max();
  std::int64_t high = std::numeric_limits<std::int64_t>::min();
};

/// A cut of all ranks' ids into p ranges.
struct IdRanges {
  /// The lowest id of the range of each rank from 1 on.
  std::vector<std::int64_t> firsts;
  /// The number of ids, on all ranks together, below this rank's range.
  std::size_t count_before;

  [[nodiscard]] int rank_of(std::int64_t id) const {
    return static_cast<int>(std::ranges::upper_bound(firsts, id) - firsts.begin());
  }
};

/// Exact even where the difference does not fit a signed number.
std::uint64_t id_distance(std::int64_t low, std::int64_t high) {
  return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
}

IdBounds bounds_of_all(World& world, std::span<const std::int64_t> ids) {
  const auto join = [](const IdBounds& one, const IdBounds& other) {
    return IdBounds{std::min(one.low, other.low), std::max(one.high, other.high)};
  };
  IdBounds own;
  for (const std::int64_t id : ids) own = join(own, {id, id});
  return bsp::all_reduce(world, own, join, "sort");
}

/// Element k is the number of all ranks' ids below the range of rank k + 1.
std::vector<std::size_t> counts_below(World& world, std::span<const std::int64_t> ids,
                                      const IdRanges& ranges) {
  std::vector<std::size_t> counts(world.size());
  for (const std::int64_t id : ids) ++counts[ranges.rank_of(id)];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  bsp::all_reduce(world, counts, std::plus<>(), "sort");
  return counts;
}

/// Whether each number within `all` is an id exactly once. Bounds alone would pass a repeated id
/// that makes up for a missing one, so sums of hashes are compared too.
bool are_consecutive(World& world, std::span<const std::int64_t> ids, IdBounds all,
                     std::size_t total) {
  if (id_distance(all.low, all.high) != total - 1) return false;
  std::uint64_t balance = 0;
  for (const std::int64_t id : ids) balance += mixed_bits(id_distance(all.low, id));
  const Distribution shares = Distribution::block(total, world.size());
  const std::size_t end = shares.first(world.rank() + 1);
  for (std::size_t place = shares.first(world.rank()); place < end; ++place)
    balance -= mixed_bits(place);
  return bsp::all_reduce(world, balance, std::plus<>(), "sort") == 0;
}

/// Each cut starts where evenly spread ids would have it, and is then found by bisection.
IdRanges cut_into_ranges(World& world, std::span<const std::int64_t> ids, IdBounds all,
                         std::size_t total) {
  const std::size_t cut_count = world.size() - 1;
  IdRanges ranges{std::vector<std::int64_t>(cut_count), 0};
  std::vector<IdBounds> searches(cut_count, all);
  const std::uint64_t spread = id_distance(all.low, all.high);
  for (std::size_t cut = 0; cut < cut_count; ++cut) {
    const std::uint64_t p = cut_count + 1;
    ranges.firsts[cut] = static_cast<std::int64_t>(all.low + (spread / p * (cut + 1)) +
                                                   (spread % p * (cut + 1) / p));
  }
  const Distribution shares = Distribution::block(total, world.size());
  const std::size_t slack = 1 + (shares.local_size(0) / 16);
  while (true) {
    const std::vector<std::size_t> below = counts_below(world, ids, ranges);
    std::vector<std::int64_t> next = ranges.firsts;
    for (std::size_t cut = 0; cut < cut_count; ++cut) {
      const std::size_t wanted = shares.first(static_cast<int>(cut) + 1);
      if (below[cut] + slack >= wanted && below[cut] <= wanted + slack) continue;
      // Every count narrows every search, which also keeps the cuts in order.
      const auto enough = std::ranges::lower_bound(below, wanted) - below.begin();
      IdBounds& search = searches[cut];
      if (enough > 0) search.low = std::max(search.low, ranges.firsts[enough - 1]);
      if (enough < std::ssize(next)) search.high = std::min(search.high, ranges.firsts[enough]);
      next[cut] = std::midpoint(search.low, search.high);
    }
    std::ranges::sort(next);
    if (next != ranges.firsts) {
      ranges.firsts = std::move(next);
      continue;
    }
    ranges.count_before = world.rank() == 0 ? 0 : below[world.rank() - 1];
    return ranges;
  }
}

/// Sends each id to the rank of its range, which sorts them and answers with the places.
std::vector<std::size_t> places_by_sorting(World& world, std::span<const std::int64_t> ids,
                                           const IdRanges& ranges) {
  struct Question {
    std::int64_t id;
    std::int64_t rank;
    std::size_t row;
  };
  struct Answer {
    std::size_t row;
    std::size_t place;
  };
  std::vector<Question> questions(ids.size());
  for (std::size_t row = 0; row < ids.size(); ++row) questions[row] = {ids[row], world.rank(), row};
  bsp::migrate(
      world, questions, [&](const Question& one) { return ranges.rank_of(one.id); }, "sort");
  std::ranges::stable_sort(questions, {}, &Question::id);

  std::vector<Emigrant> askers(questions.size());
  for (std::size_t i = 0; i < questions.size(); ++i) askers[i] = {questions[i].rank, i};
  const ReceivedParts answers =
      send_rows(team_of(world), {"migrate", Site("sort"), &element_type<Answer>()}, askers,
                sizeof(Answer), [&](std::size_t i, std::byte* to) {
                  store(to, Answer{questions[i].row, ranges.count_before + i});
                });
  std::vector<std::size_t> places(ids.size());
  for (ByteReader reader(answers.all()); !reader.done();) {
    const auto [row, place] = reader.read<Answer>();
    places[row] = place;
  }
  return places;
}

}  // namespace

std::vector<std::size_t> places_in_id_order(World& world, std::span<const std::int64_t> ids,
                                            std::size_t total) {
  if (total == 0) return {};
  const IdBounds all = bounds_of_all(world, ids);
  if (!are_consecutive(world, ids, all, total))
    return places_by_sorting(world, ids, cut_into_ranges(world, ids, all, total));
  std::vector<std::size_t> places;
  places.reserve(ids.size());
  for (const std::int64_t id : ids) places.push_back(id_distance(all.low, id));
  return places;
}

}  // namespace bsp::detail
