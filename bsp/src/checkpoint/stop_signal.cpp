#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include <bsp/checkpoint/stop_signal.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/checkpoint_labels.hpp>

#include "runtime/superstep/team.hpp"

namespace bsp {
namespace {

struct CaughtSignal {
  int number;
  bool is_caught = false;
  struct sigaction earlier{};
};

// Signals concern the whole process, and so all ranks of a rehearsal.
std::array<CaughtSignal, 2> stop_signals{{{SIGUSR1}, {SIGTERM}}};
std::mutex handlers_mutex;
int listener_count = 0;
std::atomic<bool> has_had_signal = false;
std::atomic<bool> has_agreed_to_stop = false;

void on_stop_signal(int number, siginfo_t* info, void* context) {
  has_had_signal = true;
  const struct sigaction& earlier = stop_signals[number == SIGUSR1 ? 0 : 1].earlier;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
}

}  // namespace

StopSignal::StopSignal(World& world)
    : world_(&world), has_host_(detail::team_of(world).has_host()) {
  const std::scoped_lock lock(handlers_mutex);
  // A host application may go on after a stop, and its next run starts afresh.
  if (listener_count++ == 0 && has_host_) has_had_signal = has_agreed_to_stop = false;
  struct sigaction action{};
  action.sa_sigaction = on_stop_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (CaughtSignal& signal : stop_signals) {
    if (!std::exchange(signal.is_caught, true)) sigaction(signal.number, &action, &signal.earlier);
  }
}

StopSignal::~StopSignal() {
  const std::scoped_lock lock(handlers_mutex);
  if (--listener_count > 0) return;
  for (CaughtSignal& signal : stop_signals) {
    // A warning can reach a rank after the others have stopped on theirs, or just as the run ends.
    // It must not kill that rank on its way out.
    if (!has_host_ && (signal.number == SIGUSR1 || has_agreed_to_stop)) continue;
    sigaction(signal.number, &signal.earlier, nullptr);
    signal.is_caught = false;
  }
}

bool StopSignal::has_arrived(std::source_location location) {
  const Site site(detail::stop_signal_label, location);
  if (all_reduce(*world_, has_had_signal ? 1 : 0, std::bit_or<>(), site) == 0) return false;
  has_agreed_to_stop = true;
  return true;
}

int StopSignal::exit_status() {
  return has_agreed_to_stop ? requeue_status : 0;
}

}  // namespace bsp
