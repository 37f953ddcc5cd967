#include "cost/fit/critical_path.hpp"

#include <algorithm>
#include <cmath>

namespace bsp::detail {
namespace {

constexpr double nominal_r = 1e9;
constexpr double favoured_l = 1e4;

int binary_order(double amount) {
  return amount > 0 ? std::ilogb(amount) : -2000;
}

/// The length of the range of ranks that the group covers: its size times its mean stride.
double span_of(const std::vector<int>& group, int p) {
  if (group.size() < 2) return group.empty() ? p : 1;
  const auto [first, last] = std::ranges::minmax(group);
  return (last - first) * static_cast<double>(group.size()) / static_cast<double>(group.size() - 1);
}

StepClass class_of(const Superstep& step, int p, double compute_seconds) {
  const Shares shares = step.shares.value_or(Shares{.rest = {step.h, step.volume, step.partners}});
  const auto fraction = [](double part, double whole) {
    return whole > 0 ? std::min(1.0, part / whole) : 0;
  };
  return {.count = static_cast<double>(step.count),
          .method = shares.rest.h > 0 ? step.method : Method::parts,
          .members = static_cast<double>(step.group.empty() ? p : std::ssize(step.group)),
          .span = span_of(step.group, p),
          .w = step.w,
          .bytes = step.bytes,
          .compute_seconds = compute_seconds,
          .h = step.h,
          .requests = step.requests,
          .addressed = shares.rest,
          .shared_bytes = shares.bytes,
          .sharers = shares.count,
          .are_shares_reduced = shares.are_reduced,
          .kept = step.kept,
          .overlapped_w = step.overlap ? fraction(step.overlap->w, step.w) : 0,
          .overlapped_compute =
              step.overlap && step.timing
                  ? fraction(step.overlap->compute_seconds, step.timing->compute.largest)
                  : 0};
}

/// The work of the member at `place`, as a fraction of the most.
double work_fraction(const Superstep& step, std::size_t place, WorkSource source) {
  const bool is_declared = source == WorkSource::declared;
  const std::vector<double>& amounts = is_declared ? step.w_by_rank : step.compute_seconds_by_rank;
  const double most = is_declared ? step.w : step.timing.value_or(Timing{}).compute.largest;
  return place < amounts.size() && most > 0 ? std::min(1.0, amounts[place] / most) : 1;
}

}  // namespace

void merge(StepClass& sum, const StepClass& other) {
  sum.count += other.count;
  sum.method = other.method;
  sum.are_shares_reduced |= other.are_shares_reduced;
  const double part = other.count / sum.count;
  for (const auto mean : {&StepClass::members, &StepClass::span, &StepClass::w, &StepClass::bytes,
                          &StepClass::compute_seconds, &StepClass::h, &StepClass::requests,
                          &StepClass::shared_bytes, &StepClass::sharers, &StepClass::kept,
                          &StepClass::overlapped_w, &StepClass::overlapped_compute})
    sum.*mean = std::lerp(sum.*mean, other.*mean, part);
  for (const auto mean : {&Addressed::h, &Addressed::volume, &Addressed::partners})
    sum.addressed.*mean = std::lerp(sum.addressed.*mean, other.addressed.*mean, part);
}

void StepClasses::add(std::size_t label, const StepClass& steps) {
  merge(classes_[{label, steps.method, binary_order(steps.addressed.h),
                  binary_order(steps.shared_bytes), binary_order(steps.members),
                  steps.sharers > 1 && !steps.are_shares_reduced}],
        steps);
}

void StepClasses::add(const StepClasses& other) {
  for (const auto& [key, steps] : other.classes_) merge(classes_[key], steps);
}

std::vector<StepClass> StepClasses::of(std::size_t label) const {
  std::vector<StepClass> steps;
  for (auto item = classes_.lower_bound({label, Method::parts, -3000, 0, 0, false});
       item != classes_.end() && std::get<0>(item->first) == label; ++item)
    steps.push_back(item->second);
  return steps;
}

void CriticalPath::add(const Superstep& step, std::size_t label, const PathCompute& compute,
                       bool is_favoured) {
  StepClass steps = class_of(step, p_, compute.seconds);
  steps.bytes *= compute.bytes_fraction;
  const auto fraction_of = [&](std::size_t place, WorkSource source) {
    return source == WorkSource::timed && compute.is_growth ? 1
                                                            : work_fraction(step, place, source);
  };
  if (step.group.empty() && ahead_.empty()) {
    common_.add(label, steps);
    return;
  }
  const double work_seconds =
      steps.count *
      (machine_.source == WorkSource::declared ? step.w / nominal_r : compute.seconds);
  const Chain none;
  const Chain* latest = &none;
  double arrival_seconds = -1;
  std::size_t latest_place = 0;
  for (std::size_t place = 0; place < static_cast<std::size_t>(steps.members); ++place) {
    const auto found = ahead_.find(step.rank_at(place));
    const Chain* chain = found == ahead_.end() ? &none : found->second.get();
    const double seconds = chain->seconds + (fraction_of(place, machine_.source) * work_seconds);
    if (seconds <= arrival_seconds) continue;
    std::tie(latest, arrival_seconds, latest_place) = std::tuple(chain, seconds, place);
  }
  // After the first of several equal supersteps the members' clocks agree.
  for (const auto& [amount, source] : {std::pair(&steps.w, WorkSource::declared),
                                       {&steps.bytes, WorkSource::declared},
                                       {&steps.compute_seconds, WorkSource::timed}})
    *amount *= 1 - ((1 - fraction_of(latest_place, source)) / steps.count);

  const auto chain = std::make_shared<Chain>(*latest);
  chain->seconds =
      arrival_seconds +
      (steps.count * ((machine_.g * step.h) + (is_favoured ? favoured_l : machine_.l)));
  chain->steps.add(label, steps);
  for (const int rank : step.group) ahead_[rank] = chain;
  if (!step.group.empty()) return;
  common_.add(chain->steps);
  ahead_.clear();
}

StepClasses CriticalPath::finish() {
  const auto latest = std::ranges::max_element(
      ahead_, {}, [](const auto& item) { return std::pair(item.second->seconds, item.first); });
  if (latest != ahead_.end()) common_.add(latest->second->steps);
  ahead_.clear();
  return common_;
}

}  // namespace bsp::detail
