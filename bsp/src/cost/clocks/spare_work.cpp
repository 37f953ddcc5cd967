#include "cost/clocks/spare_work.hpp"

#include <algorithm>
#include <ranges>

namespace bsp::detail {
namespace {

constexpr std::size_t most_stretches = 64;

}  // namespace

void SpareWork::for_each_spanned(const Price& price,
                                 FunctionRef<void(std::size_t, double)> visit) const {
  const auto unit = price.early.w > 0 ? &WorkAmount::w : &WorkAmount::timed_seconds;
  double left = price.early.*unit;
  for (std::size_t place = stretches_.size(); left > 0 && place-- > 0;) {
    const double amount = stretches_[place].amount.*unit;
    visit(place, stretches_[place].spare_seconds * (amount > left ? left / amount : 1));
    left -= amount;
  }
}

double SpareWork::head_start(const Price& price) const {
  double sum = 0;
  for_each_spanned(price, [&](std::size_t, double seconds) { sum += seconds; });
  return sum;
}

void SpareWork::add(const Superstep& step, const Price& price, double hidden_seconds) {
  std::vector<std::pair<std::size_t, double>> spanned;
  for_each_spanned(
      price, [&](std::size_t place, double seconds) { spanned.emplace_back(place, seconds); });
  for (const auto& [place, seconds] : std::views::reverse(spanned)) {
    const double used = std::min(seconds, hidden_seconds);
    stretches_[place].spare_seconds -= used;
    hidden_seconds -= used;
  }

  const Price::Work& work = price.slowest;
  const auto keep = [&](double seconds, double spare_seconds) {
    if (seconds <= 0) return;
    const double part = seconds / work.seconds;
    const double timed_seconds = step.timing ? step.timing->compute.largest : 0;
    stretches_.push_back({{part * step.w, part * timed_seconds}, std::max(0.0, spare_seconds)});
    if (stretches_.size() > most_stretches) stretches_.pop_front();
  };
  keep(work.seconds - work.overlap_seconds, work.seconds - work.overlap_seconds);
  keep(work.overlap_seconds, work.overlap_seconds - hidden_seconds);
}

}  // namespace bsp::detail
