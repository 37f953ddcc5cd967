#include "probe/link_probe.hpp"

#include <algorithm>
#include <cmath>

#include <bsp/collectives/reduce.hpp>

namespace bsp::detail {
namespace {

constexpr std::size_t word_bytes = sizeof(double);
constexpr std::size_t request_count = 8192;
constexpr std::size_t rendezvous_threshold_bytes = std::size_t{128} << 10;
constexpr std::size_t largest_of_many_bytes = std::size_t{512} << 10;
constexpr int most_partners = 8;

/// A permutation of the indices below `count`, a power of two, that defeats the prefetcher.
std::size_t scattered(std::size_t i, std::size_t count) {
  return (i * 2654435761U) & (count - 1);
}

/// The time of each size minus `base_seconds`, lowered where needed so that it never falls with
/// size.
Curve beyond(const Series& series, double base_seconds) {
  Curve curve = series.curve(
      [&](double, const Trial& trial) { return std::max(0.0, trial.seconds() - base_seconds); });
  for (std::size_t i = curve.points.size(); i > 1; --i)
    curve.points[i - 2].y = std::min(curve.points[i - 2].y, curve.points[i - 1].y);
  return curve;
}

/// Some tens of microseconds of arithmetic.
void compute_slice() {
  static thread_local volatile double result = 0;
  double value = result;
  for (int round = 0; round < 20'000; ++round) value = (0.5 * value) + 1;
  result = value;
}

Nanoseconds undisturbed_slice_time() {
  std::vector<double> times;
  for (int sample = 0; sample < 31; ++sample) {
    const Nanoseconds start = now();
    compute_slice();
    times.push_back(static_cast<double>(now() - start));
  }
  return std::llround(Trial::median(times));
}

}  // namespace

template <class Requests>
Trial::Action Ring::superstep(Requests requests) {
  if (world_.size() == 1) return whole([] {});
  return [this, requests] {
    const Nanoseconds start = now();
    requests();
    const Nanoseconds preparing = now() - start;
    world_.sync();
    return preparing;
  };
}

Trial::Action Ring::empty() {
  return superstep([] {});
}

Trial::Action Ring::split() {
  if (world_.size() == 1) return whole([] {});
  const auto width = static_cast<int>(std::ceil(std::sqrt(world_.size())));
  return whole([this, width] { std::ignore = world_.split(world_.rank() / width); });
}

Trial::Action Ring::blocks(std::size_t size_bytes, int partners, bool is_one_way) {
  const int count = is_one_way && world_.rank() != 0 ? 0 : std::min(partners, world_.size() - 1);
  return superstep([this, count, length = size_bytes / word_bytes] {
    for (int k = 0; k < count; ++k)
      array_.put((world_.rank() + 1 + k) % world_.size(), k * length,
                 source_.subspan(k * length, length));
  });
}

Trial::Action Ring::block_to(int rank, std::size_t size_bytes) {
  return superstep(
      [this, rank, size_bytes] { array_.put(rank, 0, source_.first(size_bytes / word_bytes)); });
}

Trial::Action Ring::unbuffered(std::size_t size_bytes) {
  return superstep([this, size_bytes] {
    array_.put_unbuffered(world_.next_rank(), 0, source_.first(size_bytes / word_bytes));
  });
}

Trial::Action Ring::overlapped(std::size_t size_bytes) {
  if (world_.size() == 1) return whole([] {});
  return [this, size_bytes, slice_time = undisturbed_slice_time()] {
    const Nanoseconds start = now();
    array_.put(world_.next_rank(), 0, source_.first(size_bytes / word_bytes));
    Nanoseconds preparing = now() - start;
    Pending<void> step = world_.start_sync();
    for (; !step.test(); preparing += slice_time) compute_slice();
    step.wait();
    return std::min(preparing, now() - start);
  };
}

Trial::Action Ring::rested(std::size_t size_bytes) {
  return superstep([this, size_bytes] {
    constexpr Nanoseconds rest = 2'000'000;
    for (const Nanoseconds start = now(); now() - start < rest;) continue;
    array_.put(world_.next_rank(), 0, source_.first(size_bytes / word_bytes));
  });
}

Trial::Action Ring::single_puts(std::size_t count) {
  return superstep([this, count, rank = world_.next_rank()] {
    for (std::size_t i = 0; i < count; ++i) array_.put(rank, scattered(i, count), source_[i]);
  });
}

Trial::Action Ring::single_gets(std::size_t count) {
  return superstep([this, count, rank = world_.next_rank()] {
    for (std::size_t i = 0; i < count; ++i)
      array_.get(rank, scattered(i, count), target_[count + i]);
  });
}

Trial::Action Ring::empty_after(std::function<void()> compute) {
  if (world_.size() == 1) return whole([] {});
  return [this, compute = std::move(compute)] {
    const Nanoseconds start = now();
    compute();
    const Nanoseconds entered = now();
    world_.sync();
    const Nanoseconds shortest = all_reduce(world_, now() - entered, std::ranges::min);
    return now() - start - shortest;
  };
}

LinkProbe::LinkProbe(Trials& trials, World& world, int colour, int most_members,
                     bool is_between_nodes)
    : is_between_nodes_(is_between_nodes),
      partners_(std::min(most_members - 1, most_partners)),
      source_(largest_message_bytes / word_bytes, 1),
      target_(source_.size()) {
  Ring& all = add_ring(world.split(colour));
  Ring* timed = &all;
  for (int size = 2; size < most_members; size *= 2) {
    Ring& part = add_ring(all.world().split(all.world().rank() / size));
    barriers_.trials.emplace_back(size, trials.add(part.empty()));
    if (size == 2 && is_between_nodes) timed = &part;
  }
  barriers_.trials.emplace_back(most_members, trials.add(all.empty()));

  split_ = trials.add(all.split());

  messages_ = trials.add_series(word_bytes, largest_message_bytes, 4,
                                [&](std::size_t size) { return timed->blocks(size); });
  const auto longest_bytes = static_cast<std::size_t>(messages_.trials.back().first);
  const std::size_t first_direct_bytes = rendezvous_threshold_bytes * (is_between_nodes ? 4 : 1);
  direct_ = trials.add_series(first_direct_bytes, longest_bytes, 4,
                              [&](std::size_t size) { return timed->unbuffered(size); });
  one_way_ = trials.add(timed->blocks(std::min(longest_bytes, largest_of_many_bytes), 1, true));
  // Simulated compute takes no time.
  if (is_between_nodes && !is_clock_simulated()) {
    overlapped_ = trials.add(timed->overlapped(longest_bytes));
    rested_ =
        trials.add_series(std::size_t{8} << 10, std::min(longest_bytes, std::size_t{128} << 10), 4,
                          [&](std::size_t size) { return timed->rested(size); });
  }
  single_puts_ = trials.add(timed->single_puts(request_count));
  single_gets_ = trials.add(timed->single_gets(request_count));
  if (partners_ == 1) return;
  const std::size_t last_bytes = std::min(longest_bytes, largest_of_many_bytes);
  many_partners_ = trials.add_series(word_bytes, last_bytes, 4,
                                     [&](std::size_t size) { return all.blocks(size, partners_); });
  if (is_between_nodes)
    messages_among_all_ = trials.add_series(word_bytes, last_bytes, 4,
                                            [&](std::size_t size) { return all.blocks(size); });
}

void LinkProbe::add_full_load(Trials& trials, World& world, int partner, int most_per_node) {
  const auto longest_bytes = static_cast<std::size_t>(messages_.trials.back().first);
  const std::size_t size_bytes = std::max(longest_bytes / most_per_node, longest_bytes / 8);
  full_load_ = trials.add(add_ring(world.split(0)).block_to(partner, size_bytes));
  full_load_bytes_ = static_cast<double>(size_bytes) * most_per_node;
}

void LinkProbe::add_cold(Trials& trials, const std::function<void(std::size_t)>& sweep) {
  const auto action_for = [&](std::size_t set_bytes) {
    return rings_[0].empty_after([sweep, set_bytes] { sweep(set_bytes); });
  };
  cold_ = trials.add_series(std::size_t{1} << 20, std::size_t{64} << 20, 8, action_for);
}

Link LinkProbe::link() const {
  Link link{.l = barriers_.curve([](double, const Trial& trial) { return trial.seconds(); }),
            .spread = messages_.median_of(&Trial::spread)};
  const double l = is_between_nodes_ ? link.l.points.front().y : link.l.points.back().y;
  link.message = beyond(messages_, l);
  link.direct = beyond(direct_, 2 * l);
  link.split = std::max(0.0, split_->seconds() - link.l.points.back().y);

  const double block_seconds = link.message.cost_at(request_count * word_bytes);
  link.put_request = std::max(0.0, single_puts_->seconds() - l - block_seconds) / request_count;
  link.get_request =
      std::max(0.0, single_gets_->seconds() - (2 * l) - block_seconds) / request_count;
  const double both_ways_seconds =
      link.message.cost_at(std::min<double>(link.message.last_x(), largest_of_many_bytes));
  if (both_ways_seconds > 0)
    link.one_way = std::clamp((one_way_->seconds() - l) / both_ways_seconds, 0.0, 1.0);
  if (overlapped_ != nullptr)
    link.background = std::clamp(
        1 - (overlapped_->seconds() / messages_.trials.back().second->seconds()), 0.0, 1.0);
  if (full_load_ != nullptr) link.node_bandwidth = full_load_bytes_ / full_load_->seconds();
  for (const auto& [set_bytes, trial] : cold_.trials) {
    if (trial->preparing_seconds() > link.cold.last_x())
      link.cold.points.push_back(
          {trial->preparing_seconds(), std::max(0.0, trial->seconds() - link.l.points.back().y)});
  }
  find_burst(link, l);
  find_overlap(link);
  find_further(link);
  return link;
}

void LinkProbe::find_burst(Link& link, double l) const {
  for (const auto& [size_bytes, trial] : rested_.trials) {
    const double usual_seconds = l + link.message.cost_at(size_bytes);
    // A smaller gain may be noise.
    if (const double gain = usual_seconds - trial->seconds(); gain > usual_seconds / 3)
      link.burst = std::max(link.burst, gain);
  }
}

void LinkProbe::find_overlap(Link& link) const {
  const double later_rounds_seconds = link.l.points.back().y - link.l.points.front().y;
  if (later_rounds_seconds <= 0) return;
  // The best estimate comes from the shortest message that takes as long as the later rounds.
  for (const auto& [size_bytes, among_all] :
       beyond(messages_among_all_, link.l.points.back().y).points) {
    const double in_pairs = link.message.cost_at(size_bytes);
    if (in_pairs <= 0) continue;
    link.overlap =
        std::clamp((in_pairs - among_all) / std::min(in_pairs, later_rounds_seconds), 0.0, 1.0);
    if (in_pairs >= later_rounds_seconds) return;
  }
}

void LinkProbe::find_further(Link& link) const {
  const double hidden_seconds =
      link.overlap * std::max(0.0, link.l.points.back().y - link.l.points.front().y);
  link.further = beyond(many_partners_, link.l.points.back().y);
  for (auto& [size_bytes, seconds] : link.further.points) {
    const double first = link.message.cost_at(size_bytes);
    const double unhidden = seconds + std::min(hidden_seconds, link.overlap * partners_ * first);
    seconds = std::max(0.0, unhidden - first) / (partners_ - 1);
  }
}

void LinkProbe::describe_puts(Node& node) const {
  const auto& [size_bytes, longest] = messages_.trials.back();
  node.put_call = single_puts_->preparing_seconds() / request_count;
  node.put_byte = longest->preparing_seconds() / size_bytes;
}

}  // namespace bsp::detail
