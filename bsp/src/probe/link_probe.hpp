#pragma once

#include <deque>
#include <optional>

#include <bsp/cost/hardware.hpp>
#include <bsp/runtime/array.hpp>

#include "probe/trials.hpp"

namespace bsp::detail {

/// Makes the timed actions for a group whose ranks each send to the next ones in a ring. In a group
/// of one rank the actions do nothing.
class Ring {
 public:
  /// `source` and `target` are equally long.
  Ring(World world, std::span<const double> source, std::span<double> target)
      : world_(std::move(world)), source_(source), array_(world_, target), target_(target) {}

  [[nodiscard]] World& world() { return world_; }
  [[nodiscard]] Trial::Action empty();
  /// Makes the rows of a square grid, and ends them. The time goes mostly by the groups' size.
  [[nodiscard]] Trial::Action split();
  /// A put of `size_bytes` to each of the next `partners`; from rank 0 only, if `is_one_way`.
  [[nodiscard]] Trial::Action blocks(std::size_t size_bytes, int partners = 1,
                                     bool is_one_way = false);
  [[nodiscard]] Trial::Action block_to(int rank, std::size_t size_bytes);
  [[nodiscard]] Trial::Action unbuffered(std::size_t size_bytes);
  /// A started put of `size_bytes` to the next rank, with compute between the tests until it has
  /// arrived. The time that the compute would take alone counts as preparation.
  [[nodiscard]] Trial::Action overlapped(std::size_t size_bytes);
  /// One block to the next rank, after the link has been idle.
  [[nodiscard]] Trial::Action rested(std::size_t size_bytes);
  [[nodiscard]] Trial::Action single_puts(std::size_t count);
  [[nodiscard]] Trial::Action single_gets(std::size_t count);
  /// An empty superstep after `compute`. Only the shortest time of any rank in the sync is
  /// measured; the rest counts as preparation.
  [[nodiscard]] Trial::Action empty_after(std::function<void()> compute);

 private:
  template <class Requests>
  [[nodiscard]] Trial::Action superstep(Requests requests);

  World world_;
  std::span<const double> source_;
  Array<double> array_;
  std::span<double> target_;
};

/// Measures the link among the ranks of each node, or that among the nodes' leaders.
class LinkProbe {
 public:
  static constexpr std::size_t largest_message_bytes = std::size_t{8} << 20;

  /// Collective. Ranks with the same `colour` form a group of at most `most_members`. Inside a node
  /// all ranks send at once. Between nodes, single messages are timed on pairs, whose barrier has
  /// only one round.
  LinkProbe(Trials& trials, World& world, int colour, int most_members, bool is_between_nodes);

  /// Collective, and only for the link between nodes. Adds the trial for a node's total bandwidth,
  /// in which every rank sends to its `partner` on the next node.
  void add_full_load(Trials& trials, World& world, int partner, int most_per_node);

  /// Collective. Adds the trials for a barrier with cold caches. `sweep(n)` passes over n bytes.
  void add_cold(Trials& trials, const std::function<void(std::size_t)>& sweep);

  [[nodiscard]] Link link() const;
  /// Sets `node.put_call` and `node.put_byte`.
  void describe_puts(Node& node) const;

 private:
  Ring& add_ring(World world) { return rings_.emplace_back(std::move(world), source_, target_); }
  void find_burst(Link& link, double l) const;
  void find_overlap(Link& link) const;
  void find_further(Link& link) const;

  bool is_between_nodes_;
  int partners_;
  std::vector<double> source_;
  std::vector<double> target_;
  std::deque<Ring> rings_;

  Series barriers_;
  Series rested_;
  Series cold_;
  Series messages_;
  Series direct_;
  /// Messages timed among all members: to one partner, and to `partners_` partners.
  Series messages_among_all_;
  Series many_partners_;
  const Trial* split_;
  const Trial* one_way_;
  const Trial* single_puts_;
  const Trial* single_gets_;
  const Trial* overlapped_ = nullptr;
  const Trial* full_load_ = nullptr;
  double full_load_bytes_ = 0;
};

}  // namespace bsp::detail
