#include "core/cpu/helper_threads.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

namespace bsp::detail {

// The carriers are read before the process at the start and after it at the end. So what they do
// between the readings can only lower the helpers' time, and never shows helpers that do not exist.

void HelperThreads::start(std::vector<pid_t> carriers) {
  if (started_) return;
  carriers_ = std::move(carriers);
  started_ = {.wall = now(), .carriers = carriers_time(), .process = process_cpu_time()};
}

void HelperThreads::stop() {
  if (!started_) return;
  sums_.process += process_cpu_time() - started_->process;
  sums_.carriers += carriers_time() - started_->carriers;
  sums_.wall += now() - started_->wall;
  started_.reset();
}

Nanoseconds HelperThreads::carriers_time() const {
  return std::transform_reduce(carriers_.begin(), carriers_.end(), Nanoseconds{0}, std::plus{},
                               cpu_time_of_thread);
}

int HelperThreads::count_living(Nanoseconds helper_time) const {
  std::vector<Nanoseconds> times;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    const pid_t thread = std::stoi(task.path().filename());
    if (std::ranges::count(carriers_, thread) == 0) times.push_back(cpu_time_of_thread(thread));
  }
  if (2 * std::reduce(times.begin(), times.end()) < helper_time) return 0;
  const Nanoseconds longest = std::ranges::max(times);
  return static_cast<int>(
      std::ranges::count_if(times, [&](Nanoseconds time) { return 8 * time >= longest; }));
}

std::optional<ThreadUse> HelperThreads::use() const {
  // The process's clock can be behind by a tick of the scheduler.
  constexpr Nanoseconds least_helper_time = 10'000'000;
  const Nanoseconds helper_time = sums_.process - sums_.carriers;
  if (helper_time < std::max(least_helper_time, sums_.carriers / 10)) return std::nullopt;
  // Helpers that have ended were at least as many as their time shows.
  const int living = count_living(helper_time);
  const double helpers = living > 0 ? living : to_seconds(helper_time) / to_seconds(sums_.wall);
  const double each = std::ceil(helpers / static_cast<double>(carriers_.size()));
  return ThreadUse{1 + static_cast<int>(each), helper_time};
}

}  // namespace bsp::detail
