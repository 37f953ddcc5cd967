#include <tuple>

#include <fmt/format.h>

#include <bsp/distribution/distributed_array.hpp>
#include <bsp/distribution/halo.hpp>

#include "collectives/transfer.hpp"

namespace bsp {

using namespace detail;

Halo::Halo(World& world, const Distribution& distribution, const IndexList& needed,
           const Site& site)
    : world_(&world),
      planned_in_(team_of(world).superstep()),
      owned_count_(local_size_in(world, distribution)) {
  const std::vector<std::size_t> wanted = plan_receives(distribution, needed);
  require_agreement(world, distribution);
  const Bytes wanted_bytes = std::as_bytes(std::span(wanted));
  std::vector<PartRun> parts;
  for (const Run& run : recv_runs_) add_part(parts, run.rank, run.count * sizeof(std::size_t));

  const auto make_room = [&](std::span<const Arrival> sizes) {
    for (const auto& [rank, size_bytes] : sizes) {
      send_runs_.push_back({rank, send_indices_.size(), size_bytes / sizeof(std::size_t)});
      send_indices_.resize(send_indices_.size() + send_runs_.back().count);
    }
  };
  const TakeSizes take_sizes = make_room;
  detail::transfer(
      team_of(world), {"halo plan", site, &element_type<std::size_t>()},
      {.input = wanted_bytes, .parts = parts},
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks) {
          const Run& run = *std::ranges::lower_bound(send_runs_, chunk.first_rank, {}, &Run::rank);
          copy_unless_in_place(reinterpret_cast<std::byte*>(&send_indices_[run.first]) + offset,
                               chunk.bytes);
        }
      },
      &take_sizes);
}

/// Groups the `needed` indices by owner, and returns the local index at its owner of each distinct
/// ghost.
std::vector<std::size_t> Halo::plan_receives(const Distribution& distribution,
                                             const IndexList& needed) {
  std::vector<std::tuple<int, std::size_t, std::size_t>> ghosts;
  ghosts.reserve(needed.count);
  for (std::size_t i = 0; i < needed.count; ++i) {
    const auto [rank, local] = distribution.locate(needed[i]);
    ghosts.emplace_back(rank, local, i);
  }
  if (!std::ranges::is_sorted(ghosts)) std::ranges::sort(ghosts);

  std::vector<std::size_t> wanted;
  slots_.resize(needed.count);
  is_repeat_.resize(needed.count);
  for (const auto& [rank, local, i] : ghosts) {
    if (recv_runs_.empty() || recv_runs_.back().rank != rank)
      recv_runs_.push_back({rank, wanted.size(), 0});
    Run& run = recv_runs_.back();
    is_repeat_[i] = run.count > 0 && wanted.back() == local;
    if (!is_repeat_[i]) {
      wanted.push_back(local);
      ++run.count;
    }
    slots_[i] = wanted.size() - 1;
    is_in_order_ = is_in_order_ && slots_[i] == i;
  }
  distinct_count_ = wanted.size();
  return wanted;
}

void Halo::require_packed(std::size_t count, const Site& site) const {
  if (count == send_indices_.size()) return;
  team_of(*world_).throw_usage(
      fmt::format("a Halo that lends {} elements was given {}", send_indices_.size(), count),
      &site);
}

void Halo::prepare(std::size_t owned_count, std::size_t ghost_count, std::size_t element_bytes,
                   const Site& site) {
  if (owned_count != owned_count_ || ghost_count != slots_.size()) [[unlikely]] {
    team_of(*world_).throw_usage(
        fmt::format("a Halo for {} owned elements and {} ghosts was given {} and {}", owned_count_,
                    slots_.size(), owned_count, ghost_count),
        &site);
  }
  send_buffer_.resize(send_indices_.size() * element_bytes);
  if (!is_in_order_) recv_buffer_.resize(distinct_count_ * element_bytes);
}

void Halo::transfer(Direction direction, Bytes from, MutableBytes to, const ElementType& type,
                    const Site& site) {
  Team& team = team_of(*world_);
  const bool is_forward = direction == Direction::forward;
  const std::vector<Run>& incoming = is_forward ? recv_runs_ : send_runs_;
  std::vector<PartRun>& parts = team.scratch().parts;
  parts.clear();
  for (const Run& run : is_forward ? send_runs_ : recv_runs_)
    add_part(parts, run.rank, run.count * type.size_bytes);
  const Call call{.operation = is_forward ? Operation("halo") : Operation("reverse halo"),
                  .site = site,
                  .type = &type,
                  .plan = planned_in_};
  detail::transfer(
      team, call, {.input = from, .parts = parts},
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks) {
          const Run& run = *std::ranges::lower_bound(incoming, chunk.first_rank, {}, &Run::rank);
          copy_unless_in_place(to.data() + (run.first * type.size_bytes) + offset, chunk.bytes);
        }
      });
}

}  // namespace bsp
