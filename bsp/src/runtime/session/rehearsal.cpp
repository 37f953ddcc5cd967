#include "runtime/session/rehearsal.hpp"

#include <cstdlib>
#include <thread>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/launcher.hpp"
#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/channel/stall_report.hpp"
#include "runtime/session/session.hpp"
#include "transport/fibers/fiber_transport.hpp"

namespace bsp::detail {
namespace {

void require_no_launcher() {
  if (const auto launch = find_launch(); launch && launch->task_count > 1) {
    throw UsageError(fmt::format(
        "bsp: BSP_RANKS runs all ranks in one process, but a launcher has started {}; leave out "
        "one of the two",
        launch->task_count));
  }
}

std::string present_cause() {
  return own_message_of(std::current_exception());
}

}  // namespace

Rehearsal::Rehearsal(const Options& options, bool counts_memory) {
  std::string cause;
  try {
    const Settings settings = resolve(options);
    require_no_launcher();
    const int cores = available_cores();
    scheduler_ = std::make_unique<FiberScheduler>(
        settings.ranks, settings.workers > 0 ? settings.workers : cores, settings.stack_bytes);
    FiberScheduler& scheduler = *scheduler_;
    if (scheduler.worker_count() > cores && !settings.ledger.empty())
      warn("with more workers than cores, the ledger's waits include waiting for one");
    if (counts_memory) memory_ = &MemoryCount::create(size(), scheduler.worker_count());
    sessions_.resize(size());
    const auto shared = std::make_shared<SharedExchange>(size());
    scheduler.run([&](int rank) {
      try {
        sessions_[rank] =
            std::make_shared<Session>(std::make_unique<FiberJob>(scheduler, shared, rank), options);
      } catch (...) {
        if (rank == 0) cause = present_cause();
      }
    });
  } catch (...) {
    cause = present_cause();
  }
  if (!cause.empty()) give_up(cause);

  for (const auto& session : sessions_)
    session->watchdog().on_failure([this](const std::string& failure) { start_grace(failure); });
  scheduler_->on_stall(std::bind_front(&Rehearsal::describe, this),
                       resolve(options).timeout_seconds, first_note_seconds);
  exit_watch_.emplace([this](int status) { on_exit_call(status); }).cover_all_threads();
}

void Rehearsal::start_grace(const std::string& cause) {
  const std::scoped_lock lock(failure_mutex_);
  if (!first_failure_.empty()) return;
  first_failure_ = cause;
  // Every failure ends the process, so nothing ever has to stop this thread.
  std::thread([cause] {
    std::this_thread::sleep_for(std::chrono::duration<double>(grace_seconds));
    print_fatal_message(cause);
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

std::string Rehearsal::describe(Stall stall, std::span<const FiberState> ranks, double seconds) {
  using enum FiberState;
  const std::scoped_lock lock(failure_mutex_);
  if (!first_failure_.empty()) return first_failure_;
  WaitStates waits;
  std::map<FiberState, std::vector<int>> by_state;
  for (int rank = 0; rank < size(); ++rank) {
    by_state[ranks[rank]].push_back(rank);
    if (auto wait =
            ranks[rank] == waiting ? sessions_[rank]->watchdog().wait_state() : std::nullopt)
      waits[rank] = std::move(*wait);
  }
  const bool is_suspicion = stall == Stall::suspected_cycle;
  if (is_suspicion && deadlocked_ranks(waits).empty()) return {};
  std::string report = stall_report(waits, size(), by_state[queued]);
  if (!by_state[testing].empty())
    report += "\n  among those that loop over Pending::test: " + ranks_text(by_state[testing]);
  if (stall == Stall::deadlock || is_suspicion) return std::string(deadlock_headline) + report;
  if (stall == Stall::long_wait) return long_wait_headline(seconds) + report;
  if (stall == Stall::timeout) {
    return fmt::format("bsp: timeout: a rank has reached no sync within BSP_TIMEOUT, {} s{}",
                       seconds, report);
  }
  return fmt::format(
      "bsp: deadlock: a lock that no thread is left to release blocks {}; with BSP_RANKS the ranks "
      "share mutexes and static variables, so none may sync while it holds one or initialises "
      "one{}",
      ranks_text(by_state[running]), report);
}

void Rehearsal::on_exit_call(int status) const {
  if (!scheduler_->is_running()) return;
  print_fatal_message(fmt::format("bsp: rank {}: exit({}) was called inside a block",
                                  scheduler_->rank_with_stack_at(__builtin_frame_address(0)),
                                  status));
  std::_Exit(status == 0 ? EXIT_FAILURE : status);
}

void Rehearsal::spawn(int p, Block block, std::source_location location) {
  if (scheduler_->is_running())
    throw UsageError("spawn was called from inside a block, which BSP_RANKS does not allow");
  const UncountedMemory uncounted;
  if (memory_ != nullptr) memory_->begin_block();
  std::string cause;
  const auto spawn_as = [&](int rank) {
    if (memory_ != nullptr) memory_->enter(rank);
    try {
      Environment(sessions_[rank]).spawn(p, block, location);
    } catch (...) {
      // All ranks know the first cause by now.
      if (rank == 0) cause = sessions_[0]->first_cause().value_or(present_cause());
    }
  };
  try {
    scheduler_->run(spawn_as, p);
  } catch (...) {
    cause = present_cause();
  }
  if (!cause.empty()) give_up(cause);
}

void Rehearsal::give_up(const std::string& cause) {
  print_fatal_message(cause);
  exit_unwatched(EXIT_FAILURE);
}

}  // namespace bsp::detail
