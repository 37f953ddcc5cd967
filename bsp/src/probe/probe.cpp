#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/exchange.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/error.hpp>
#include <bsp/cost/fitting.hpp>
#include <bsp/probe/probe.hpp>

#include "core/system.hpp"
#include "probe/link_probe.hpp"
#include "probe/node_probe.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp {
namespace {

using namespace detail;

/// Every rank sends h words and receives h, spread evenly over the other ranks.
class Relation {
 public:
  Relation(World& world, const ProbeOptions& options)
      : world_(world),
        scattered_(options.scattered),
        source_(options.max_words, 1.0),
        target_(world, options.max_words) {}

  void run(std::size_t h) {
    const std::size_t partners = std::min<std::size_t>(world_.size() - 1, h);
    for (std::size_t k = 0; k < partners; ++k) {
      const int rank = static_cast<int>((world_.rank() + 1 + k) % world_.size());
      const std::size_t begin = h * k / partners;
      const std::size_t end = h * (k + 1) / partners;
      if (scattered_) {
        for (std::size_t i = begin; i < end; ++i) target_.put(rank, i, source_[i]);
      } else {
        target_.put(rank, begin, std::span(source_).subspan(begin, end - begin));
      }
    }
    world_.sync();
  }

 private:
  World& world_;
  bool scattered_;
  std::vector<double> source_;
  Array<double> target_;
};

/// The values of h to time: zero, and a geometric series up to `most`. One rank has only h = 0.
std::vector<std::size_t> sizes_to_time(int p, std::size_t most) {
  constexpr int count = 20;
  std::vector<std::size_t> sizes(3, 0);
  for (int i = 0; p > 1 && i < count; ++i) {
    const auto h = static_cast<std::size_t>(std::llround(std::pow(most, i / (count - 1.0))));
    if (h > sizes.back()) sizes.push_back(std::min(h, most));
  }
  return sizes;
}

/// Which ranks are on which node.
class RankPlacement {
 public:
  explicit RankPlacement(World& world) : leader_(team_of(world).transport().node_leader()) {
    const std::vector<int> leaders = all_gather(world, leader_);
    for (int rank = 0; rank < world.size(); ++rank) {
      std::vector<int>& members = nodes_[leaders[rank]];
      if (rank == world.rank()) place_ = members.size();
      members.push_back(rank);
      most_per_node_ = std::max(most_per_node_, static_cast<int>(members.size()));
    }
  }

  [[nodiscard]] int leader() const { return leader_; }
  [[nodiscard]] bool is_leader() const { return place_ == 0; }
  [[nodiscard]] int node_count() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int most_per_node() const { return most_per_node_; }
  [[nodiscard]] int partner_on_next_node() const {
    const auto next = nodes_.upper_bound(leader_);
    const std::vector<int>& members = (next == nodes_.end() ? nodes_.begin() : next)->second;
    return members[place_ % members.size()];
  }

  [[nodiscard]] std::vector<std::string> not_measured() const {
    std::vector<std::string> spots;
    if (node_count() == 1) spots.emplace_back("the network: all ranks are on one node");
    if (node_count() == 2)
      spots.emplace_back(
          "how l grows with the nodes, and further partners on other nodes: there are only two");
    if (most_per_node_ == 1)
      spots.emplace_back(
          "traffic inside a node, and how its ranks share memory and link: each has one rank");
    if (most_per_node_ == 2)
      spots.emplace_back("further partners inside a node: none has more than two ranks");
    return spots;
  }

 private:
  int leader_;
  std::size_t place_ = 0;
  int most_per_node_ = 0;
  std::map<int, std::vector<int>> nodes_;
};

std::string text_of_rank_0(World& world, const std::string& text) {
  std::array<char, 256> room{};
  text.copy(room.data(), room.size() - 1);
  broadcast(world, room);
  return room.data();
}

}  // namespace

Machine probe(World& world, const ProbeOptions& options) {
  if (!(options.seconds > 0) || options.max_words == 0) {
    throw UsageError("probe needs a time and a largest h above zero");
  }
  const int workers = team_of(world).transport().worker_count();
  if (workers > 0 && workers < world.size())
    throw UsageError(
        "probe needs a core for each rank; use mpirun, or as many BSP_WORKERS as BSP_RANKS");
  const RankPlacement placement(world);
  Trials trials(world);

  Relation relation(world, options);
  Series relations;
  for (const std::size_t h : sizes_to_time(world.size(), options.max_words))
    relations.trials.emplace_back(h, trials.add(whole([&relation, h] { relation.run(h); })));
  NodeProbe cores(
      trials, placement.is_leader(), placement.most_per_node(),
      all_reduce(world, static_cast<double>(physical_memory_bytes()), std::ranges::min));
  std::optional<LinkProbe> inside;
  std::optional<LinkProbe> between;
  if (placement.most_per_node() > 1)
    inside.emplace(trials, world, placement.leader(), placement.most_per_node(), false);
  if (placement.node_count() > 1) {
    between.emplace(trials, world, placement.is_leader() ? 0 : world.rank(), placement.node_count(),
                    true);
    if (inside)
      between->add_full_load(trials, world, placement.partner_on_next_node(),
                             placement.most_per_node());
  }
  for (auto* link : {&inside, &between}) {
    if (*link && !is_clock_simulated())
      (*link)->add_cold(trials, [&cores](std::size_t set_bytes) { cores.sweep(set_bytes); });
  }
  trials.run(options);

  std::vector<ProbePoint> points;
  points.reserve(relations.trials.size());
  for (const auto& [h, trial] : relations.trials) points.push_back({h, trial->seconds()});
  const Estimate r = estimate_mean(cores.flop_rates());
  const auto [g, l] = fit_g_and_l(points);
  Machine machine{.name = text_of_rank_0(world, host_name()),
                  .p = world.size(),
                  .r = r.value,
                  .g = g.value,
                  .l = l.value};
  ProbeRecord& record = machine.probe.emplace(
      ProbeRecord{options.scattered ? "scattered" : "blocks", r.interval, g.interval, l.interval,
                  std::move(points), placement.not_measured()});
  Node& node = machine.node.emplace(cores.node(r.value));
  const std::string processor = text_of_rank_0(world, processor_name());
  record.loaded = {processor, machine.r, node.bandwidth};
  if (node.r_alone > 0) record.alone = {processor, node.r_alone, node.bandwidth_alone};
  for (const auto& [link, measured] :
       {std::tie(machine.between, between), std::tie(machine.inside, inside)}) {
    if (!measured) continue;
    link = measured->link();
    measured->describe_puts(node);
  }
  return machine;
}

}  // namespace bsp
