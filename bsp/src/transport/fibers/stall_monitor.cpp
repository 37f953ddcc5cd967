#include "transport/fibers/stall_monitor.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/cpu/cpu_time.hpp"
#include "transport/fibers/blocked_threads.hpp"

namespace bsp::detail {
namespace {

constexpr double seconds_between_cycle_checks = 2;
constexpr double seconds_before_seeking_locks = 1;

std::optional<std::uint64_t> context_switches_if_locked(std::span<const WorkerSample> workers) {
  // A worker that is not running a rank only polls for a ready one, so it cannot release a lock.
  std::vector<pid_t> harmless{this_thread_system_id()};
  for (const WorkerSample& worker : workers) {
    if (!worker.is_running_a_rank) harmless.push_back(worker.system_id);
  }
  return harmless.size() > workers.size() ? std::nullopt
                                          : context_switches_if_all_blocked(harmless);
}

}  // namespace

void StallMonitor::Standstill::update(std::uint64_t count, double elapsed_seconds) {
  seconds = std::exchange(seen_count, count) == count ? seconds + elapsed_seconds : 0;
}

double StallMonitor::tick_seconds() const {
  return timeout_seconds_ > 0 ? std::min(timeout_seconds_ / 8, 0.5) : 0.5;
}

void StallMonitor::start(int worker_count, int rank_count) {
  *this = {timeout_seconds_, note_seconds_};
  workers_.resize(worker_count);
  ranks_.resize(rank_count);
}

bool StallMonitor::is_blocked_on_locks(std::span<const WorkerSample> workers) {
  const bool is_all_still = std::ranges::all_of(workers_, [](const Standstill& worker) {
    return worker.seconds >= seconds_before_seeking_locks;
  });
  const auto switches = is_all_still ? context_switches_if_locked(workers) : std::nullopt;
  return std::exchange(context_switches_, switches) == switches && switches;
}

std::vector<StallMonitor::Finding> StallMonitor::tick(std::span<const WorkerSample> workers,
                                                      std::span<const RankSample> ranks) {
  for (std::size_t worker = 0; worker < workers.size(); ++worker)
    workers_[worker].update(workers[worker].event_count, tick_seconds());
  if (is_blocked_on_locks(workers)) return {{Stall::lock}};

  double running_seconds = 0;
  double held_up_seconds = 0;
  std::set<const void*> long_awaited;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const auto [state, turn_count, awaited] = ranks[rank];
    if (state == FiberState::running || state == FiberState::testing)
      running_seconds = std::max(running_seconds, workers_[rank % workers.size()].seconds);
    if (state == FiberState::running || state == FiberState::finished) continue;
    ranks_[rank].update(turn_count, tick_seconds());
    held_up_seconds = std::max(held_up_seconds, ranks_[rank].seconds);
    if (state == FiberState::waiting && ranks_[rank].seconds >= seconds_between_cycle_checks)
      long_awaited.insert(awaited);
  }

  std::vector<Finding> findings;
  seconds_since_cycle_check_ += tick_seconds();
  // A cycle needs at least two things that are waited for.
  if (long_awaited.size() > 1 && seconds_since_cycle_check_ >= seconds_between_cycle_checks) {
    seconds_since_cycle_check_ = 0;
    findings.push_back({Stall::suspected_cycle});
  }
  const double stalled_seconds = std::min(running_seconds, held_up_seconds);
  if (timeout_seconds_ > 0 && stalled_seconds >= timeout_seconds_)
    findings.push_back({Stall::timeout, timeout_seconds_});
  has_noted_ = has_noted_ && stalled_seconds > 0;
  if (stalled_seconds >= note_seconds_ && !std::exchange(has_noted_, true)) {
    findings.push_back({Stall::long_wait, note_seconds_});
    note_seconds_ *= 2;
  }
  return findings;
}

}  // namespace bsp::detail
