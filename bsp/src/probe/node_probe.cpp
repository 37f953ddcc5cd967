#include "probe/node_probe.hpp"

#include <algorithm>
#include <bit>

#include <sys/mman.h>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t smallest_set_bytes = std::size_t{32} << 10;
constexpr std::size_t touched_bytes = std::size_t{2} << 20;

/// The largest working set of a rank. Together, a node's ranks should far exceed any cache but stay
/// within a quarter of its memory.
std::size_t largest_set_for(int ranks, double memory_bytes) {
  if (is_clock_simulated()) return smallest_set_bytes;
  const double together = std::min(std::max(0x1p29, 0x1p25 * ranks), memory_bytes / 4);
  return std::bit_floor(static_cast<std::size_t>(std::clamp(together / ranks, 0x1p20, 0x1p28)));
}

void touch_fresh_pages() {
  void* pages = mmap(nullptr, touched_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return;
  for (std::size_t at = 0; at < touched_bytes; at += page_bytes())
    static_cast<volatile char*>(pages)[at] = 1;
  munmap(pages, touched_bytes);
}

Curve bandwidth_of(const Series& series) {
  return series.curve([](double set_bytes, const Trial& trial) {
    return Sweep::traffic_bytes(static_cast<std::size_t>(set_bytes)) / trial.seconds();
  });
}

/// How much faster a rank is on an idle node. It compares first quartiles, since other users' load
/// would distort the medians.
double gain_alone(const Trial& loaded, const Trial& alone) {
  return std::max(1.0, loaded.quiet_seconds() / alone.quiet_seconds());
}

}  // namespace

NodeProbe::NodeProbe(Trials& trials, bool is_leader, int most_per_node, double memory_bytes)
    : ranks_(most_per_node),
      memory_bytes_(memory_bytes),
      largest_set_bytes_(largest_set_for(ranks_, memory_bytes)),
      sweep_(largest_set_bytes_),
      flops_(trials.add(whole([this] { daxpy_.run(); }), true)) {
  const auto sweeps = [&](bool takes_part) {
    const auto action_for = [this, takes_part](std::size_t set_bytes) {
      return whole([this, takes_part, set_bytes] { sweep_.run(takes_part ? set_bytes : 0); });
    };
    return trials.add_series(smallest_set_bytes, largest_set_bytes_, 2, action_for, true);
  };
  if (ranks_ > 1) {
    flops_alone_ = trials.add(whole([this, is_leader] {
                                if (is_leader) daxpy_.run();
                              }),
                              true);
    memory_alone_ = sweeps(is_leader);
  }
  memory_ = sweeps(true);
  first_touch_ = trials.add(whole(touch_fresh_pages), true);
}

std::vector<double> NodeProbe::flop_rates() const {
  std::vector<double> rates = flops_->samples();
  for (double& rate : rates) rate = Daxpy::flops / rate;
  return rates;
}

Node NodeProbe::node(double r) const {
  Node node{.ranks = ranks_,
            .memory_bytes = memory_bytes_,
            .bandwidth = bandwidth_of(memory_),
            .spread = memory_.median_of(&Trial::spread)};
  if (is_clock_simulated()) return node;
  node.unevenness = memory_.median_of(&Trial::unevenness);
  node.first_touch = first_touch_->seconds() / touched_bytes;
  if (flops_alone_ == nullptr) return node;

  // The smallest working sets are also bound by the core, so they serve as more samples for r.
  std::vector<double> core_gains{gain_alone(*flops_, *flops_alone_)};
  node.bandwidth_alone = node.bandwidth;
  for (std::size_t i = 0; i < memory_.trials.size(); ++i) {
    const double gain = gain_alone(*memory_.trials[i].second, *memory_alone_.trials[i].second);
    node.bandwidth_alone.points[i].y *= gain;
    if (i < 4) core_gains.push_back(gain);
  }
  node.r_alone = r * Trial::median(core_gains);
  return node;
}

}  // namespace bsp::detail
