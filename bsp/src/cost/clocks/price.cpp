#include "cost/clocks/price.hpp"

#include <algorithm>

namespace bsp::detail {

void Price::set_overlap(const Superstep& step, bool is_timed) {
  if (!step.overlap) return;
  is_timed = is_timed && step.timing && step.overlap->compute_seconds > 0;
  const double overlapped = is_timed ? step.overlap->compute_seconds : step.overlap->w;
  const double largest = is_timed ? step.timing.value_or(Timing{}).compute.largest : step.w;
  const auto& each_overlapped =
      is_timed ? step.overlap->compute_seconds_by_rank : step.overlap->w_by_rank;
  const auto& amounts = is_timed ? step.compute_seconds_by_rank : step.w_by_rank;
  const auto mark = [](Work& work, double part, double whole) {
    work.overlap_seconds =
        part >= whole ? (part > 0 ? work.seconds : 0) : work.seconds * part / whole;
  };
  mark(slowest, overlapped, largest);
  for (std::size_t place = 0; place < by_rank.size(); ++place) {
    const bool is_listed = place < each_overlapped.size() && place < amounts.size();
    mark(by_rank[place], is_listed ? each_overlapped[place] : overlapped,
         is_listed ? amounts[place] : largest);
  }
  // The margin is for rounding, since the two are differences of different sums.
  if (overlapped > largest * (1 + 1e-6))
    (is_timed ? early.timed_seconds : early.w) = overlapped - largest;
}

std::pair<double, double> without_hidden(double communication, double latency, double hidden) {
  const double of_communication = std::min(hidden, communication);
  return {communication - of_communication, std::max(0.0, latency - (hidden - of_communication))};
}

}  // namespace bsp::detail
