#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/factors.hpp>
#include <bsp/distribution/distribution.hpp>

#include "distribution/block_split.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/channel/signature.hpp"

namespace bsp {
namespace {

[[noreturn]] void throw_outside(std::string_view what, std::size_t value, std::size_t count) {
  throw UsageError(fmt::format("{} {} is outside a distribution that has {}", what,
                               detail::index_text(value), count));
}

}  // namespace

std::size_t Distribution::Axis::first(int rank) const {
  if (!firsts.empty()) return firsts[rank];
  return detail::first_of_block(size, ranks, rank);
}

std::size_t Distribution::Axis::local_size(int rank) const {
  if (block_size == 0) return first(rank + 1) - first(rank);
  const std::size_t whole_blocks = size / block_size;
  const auto next_rank = static_cast<int>(whole_blocks % ranks);
  const std::size_t from_rounds = whole_blocks / ranks * block_size;
  if (rank == next_rank) return from_rounds + (size % block_size);
  return from_rounds + (rank < next_rank ? block_size : 0);
}

Distribution::Location Distribution::Axis::locate(std::size_t index) const {
  if (block_size > 0) {
    const std::size_t block = index / block_size;
    return {static_cast<int>(block % ranks), (block / ranks * block_size) + (index % block_size)};
  }
  if (!firsts.empty()) {
    const auto start = std::ranges::upper_bound(firsts, index) - 1;
    return {static_cast<int>(start - firsts.begin()), index - *start};
  }
  const int rank = detail::block_of_index(size, ranks, index);
  return {rank, index - detail::first_of_block(size, ranks, rank)};
}

std::size_t Distribution::Axis::global(int rank, std::size_t local) const {
  if (block_size == 0) return first(rank) + local;
  return (((local / block_size * ranks) + rank) * block_size) + (local % block_size);
}

Distribution::Distribution(std::vector<Axis> axes) : axes_(std::move(axes)) {
  if (axes_.empty()) throw UsageError("a distribution needs at least one dimension");
  for (const Axis& axis : axes_) {
    if (axis.ranks < 1)
      throw UsageError(fmt::format("a distribution needs at least 1 rank, not {}", axis.ranks));
    if (__builtin_mul_overflow(size_, axis.size, &size_) || static_cast<std::int64_t>(size_) < 0 ||
        __builtin_mul_overflow(ranks_, axis.ranks, &ranks_)) {
      throw UsageError(fmt::format(
          "a dimension of {} on {} ranks takes a distribution past 2^63 indices or 2^31 ranks",
          detail::index_text(axis.size), axis.ranks));
    }
  }
}

Distribution Distribution::block(std::size_t n, int p) {
  return Distribution({{n, p, 0, {}}});
}

Distribution Distribution::block_cyclic(std::size_t n, int p, std::size_t block_size) {
  if (block_size == 0) throw UsageError("a block-cyclic distribution needs blocks of at least 1");
  return Distribution({{n, p, block_size, {}}});
}

Distribution Distribution::weighted(std::size_t n, const std::vector<double>& weights) {
  const long double sum = std::accumulate(weights.begin(), weights.end(), 0.0L);
  if (!(sum > 0) || !std::isfinite(sum) || std::ranges::min(weights) < 0) {
    throw UsageError("the weights of a distribution must be finite, none negative and not all 0");
  }
  std::vector<std::size_t> firsts{0};
  long double so_far = 0;
  for (const double weight : weights) {
    so_far += weight;
    const auto end =
        static_cast<std::size_t>(std::round(so_far / sum * static_cast<long double>(n)));
    firsts.push_back(so_far == sum ? n : std::min(end, n));
  }
  return Distribution({{n, static_cast<int>(weights.size()), 0, std::move(firsts)}});
}

Distribution Distribution::with_sizes(const std::vector<std::size_t>& sizes) {
  std::vector<std::size_t> firsts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), firsts.begin() + 1);
  if (!std::ranges::is_sorted(firsts)) throw UsageError("the sizes of a distribution pass 2^64");
  return Distribution({{firsts.back(), static_cast<int>(sizes.size()), 0, firsts}});
}

Distribution Distribution::product(const std::vector<Distribution>& axes) {
  std::vector<Axis> all;
  for (const Distribution& factor : axes)
    all.insert(all.end(), factor.axes_.begin(), factor.axes_.end());
  return Distribution(std::move(all));
}

Distribution::Location Distribution::locate(std::size_t index) const {
  if (index >= size_) [[unlikely]]
    throw_outside("index", index, size_);
  if (axes_.size() == 1) return axes_[0].locate(index);
  Location location{0, 0};
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.size;
    const Location along = axis.locate(index / stride);
    index %= stride;
    location = {(location.rank * axis.ranks) + along.rank,
                (location.local * axis.local_size(along.rank)) + along.local};
  }
  return location;
}

std::size_t Distribution::run_length(std::size_t index) const {
  if (index >= size_) throw_outside("index", index, size_);
  const Axis& last = axes_.back();
  index %= last.size;
  if (last.block_size == 0) return last.first(last.locate(index).rank + 1) - index;
  return std::min(last.block_size - (index % last.block_size), last.size - index);
}

std::size_t Distribution::global(int rank, std::size_t local) const {
  if (local >= local_size(rank)) [[unlikely]] {
    throw UsageError(fmt::format("local index {} is outside rank {}'s {} of a distribution",
                                 detail::index_text(local), rank, local_size(rank)));
  }
  if (axes_.size() == 1) return axes_[0].global(rank, local);
  std::size_t index = 0;
  std::size_t stride = 1;
  for (const Axis& axis : std::views::reverse(axes_)) {
    const int coordinate = rank % axis.ranks;
    const std::size_t extent = axis.local_size(coordinate);
    index += stride * axis.global(coordinate, local % extent);
    local /= extent;
    rank /= axis.ranks;
    stride *= axis.size;
  }
  return index;
}

std::size_t Distribution::local_size(int rank) const {
  require_rank(rank);
  std::size_t size = 1;
  for (const Axis& axis : std::views::reverse(axes_)) {
    size *= axis.local_size(rank % axis.ranks);
    rank /= axis.ranks;
  }
  return size;
}

std::size_t Distribution::first(int rank) const {
  if (axes_.size() > 1 || axes_[0].block_size > 0) {
    throw UsageError("first() needs a distribution of consecutive indices; use global(rank, 0)");
  }
  if (rank != ranks_) require_rank(rank);
  return axes_[0].first(rank);
}

Distribution Distribution::axis(std::size_t dimension) const {
  if (dimension >= axes_.size()) throw_outside("dimension", dimension, axes_.size());
  return Distribution({axes_[dimension]});
}

std::size_t Distribution::index_at(const std::vector<std::size_t>& position) const {
  if (position.size() != axes_.size()) {
    throw UsageError(fmt::format("a position of {} numbers in a distribution of {} dimensions",
                                 position.size(), axes_.size()));
  }
  std::size_t index = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (position[i] >= axes_[i].size) throw_outside("index", position[i], axes_[i].size);
    index = (index * axes_[i].size) + position[i];
  }
  return index;
}

std::vector<int> Distribution::coordinates(int rank) const {
  require_rank(rank);
  std::vector<int> place(axes_.size());
  for (std::size_t i = axes_.size(); i-- > 0; rank /= axes_[i].ranks)
    place[i] = rank % axes_[i].ranks;
  return place;
}

std::uint32_t Distribution::signature() const {
  detail::Signature signature;
  for (const Axis& axis : axes_) {
    signature.add(axis.size).add(axis.ranks).add(axis.block_size);
    for (const std::size_t first : axis.firsts) signature.add(first);
  }
  return signature.value();
}

void Distribution::require_rank(int rank) const {
  if (rank < 0 || rank >= ranks_) [[unlikely]]
    throw_outside("rank", rank, ranks_);
}

std::vector<int> balanced_grid(int p, int dimensions) {
  if (p < 1 || dimensions < 1) {
    throw UsageError(
        fmt::format("balanced_grid({}, {}) needs numbers of at least 1", p, dimensions));
  }
  return detail::flattest_factors(p, dimensions, p);
}

}  // namespace bsp
