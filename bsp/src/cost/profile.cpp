#include <bsp/cost/profile.hpp>

namespace bsp {

void StepSums::add(const Superstep& step, int p) {
  if (count == 0) timing.emplace();
  if (!step.timing) timing.reset();

  const auto times = static_cast<double>(step.count);
  const double weight = times * step.share_of(p);
  count += step.count;
  shares += weight;
  w += times * step.w;
  h += times * step.h;
  volume += times * step.volume;
  if (!timing || !step.timing) return;

  timing->seconds += weight * step.timing->seconds;
  timing->l += weight * step.timing->l;
  for (const auto part : {&Timing::compute, &Timing::wait, &Timing::transfer}) {
    ((*timing).*part).largest += weight * ((*step.timing).*part).largest;
    ((*timing).*part).mean += weight * ((*step.timing).*part).mean;
  }
}

Profile::Profile(const Ledger& ledger) {
  for (const Superstep& step : ledger.supersteps) add(step, ledger.p);
}

std::size_t Profile::add(const Superstep& step, int p) {
  const auto key = std::tie(step.phase, step.label, step.source);
  auto found = places_.find(key);
  if (found == places_.end()) {
    found = places_.emplace(key, rows_.size()).first;
    rows_.push_back({step.phase, step.label, step.source, step.collective, {}});
  }
  rows_[found->second].sums.add(step, p);
  total_.add(step, p);
  return found->second;
}

}  // namespace bsp
