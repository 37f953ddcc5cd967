#include <bsp/cost/profile.hpp>

namespace bsp {

void StepSums::add(const Superstep& step, int p) {
  if (count == 0) timing.emplace();
  if (!step.timing) timing.reset();

  const auto times = static_cast<double>(step.count);
  const double weight = times * step.rank_fraction(p);
  count += step.count;
  shares += weight;
  w += times * step.w;
  h += times * step.h;
  volume += times * step.volume;
  bytes += times * step.bytes;
  if (!timing || !step.timing) return;

  timing->seconds += weight * step.timing->seconds;
  timing->l += weight * step.timing->l;
  for (const auto part : {&Timing::compute, &Timing::wait, &Timing::transfer, &Timing::preempted,
                          &Timing::between_blocks}) {
    ((*timing).*part).largest += weight * ((*step.timing).*part).largest;
    ((*timing).*part).mean += weight * ((*step.timing).*part).mean;
  }
}

Profile::Profile(const Ledger& ledger) {
  for (const Superstep& step : ledger.supersteps) add(step, ledger.p);
}

std::size_t Profile::add(const Superstep& step, int p) {
  const std::size_t place = place_of(step);
  rows_[place].sums.add(step, p);
  total_.add(step, p);
  return place;
}

std::size_t Profile::place_of(const Superstep& step) {
  const auto find_or_make = [&](std::string_view phase, std::string_view label,
                                std::string_view source,
                                std::size_t most_rows) -> std::optional<std::size_t> {
    const auto found = places_.find(std::tuple(phase, label, source));
    if (found != places_.end()) return found->second;
    if (rows_.size() >= most_rows) return std::nullopt;
    places_.emplace(std::tuple(phase, label, source), rows_.size());
    rows_.push_back(
        {std::string(phase), std::string(label), std::string(source), step.collective, {}});
    return rows_.size() - 1;
  };
  if (const auto own = find_or_make(step.phase, step.label, step.source, most_labels)) return *own;
  if (const auto line = find_or_make("", other_label, step.source, 2 * most_labels)) return *line;
  return find_or_make("", other_label, "", SIZE_MAX).value_or(0);
}

}  // namespace bsp
