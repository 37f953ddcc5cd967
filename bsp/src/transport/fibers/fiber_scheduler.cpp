#include "transport/fibers/fiber_scheduler.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <future>
#include <thread>

#include <boost/context/fiber.hpp>
#include <cxxabi.h>
#include <fmt/format.h>

#include "core/buffer.hpp"
#include "core/cpu/cpu_time.hpp"
#include "core/cpu_hints.hpp"
#include "core/interruptible_sleep.hpp"
#include "core/process_exit.hpp"
#include "core/system.hpp"
#include "transport/fibers/stack_switch.hpp"

// Null unless the program uses OpenMP.
extern "C" [[gnu::weak]] int omp_get_level();

namespace bsp::detail {
namespace {

constexpr int worker_spins_before_yielding = 2000;
constexpr auto yielding_before_sleeping = std::chrono::milliseconds(5);
constexpr std::uint16_t yields_of_a_loop = 256;
constexpr auto nap = std::chrono::microseconds(100);

/// Thread-local state of the C++ runtime that each rank needs its own copy of. Otherwise a sync
/// inside a `catch` block would hand one rank's exception to the next.
struct ThreadState {
  /// Has the layout of `__cxa_eh_globals` in the Itanium ABI.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught_count = 0;
  };

  void swap_with_threads() {
    std::swap(exceptions, *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()));
    std::swap(error_number, errno);
  }

  Exceptions exceptions;
  int error_number = 0;
};

/// How many OpenMP parallel regions this thread is in.
int openmp_level() {
  return omp_get_level != nullptr ? omp_get_level() : 0;
}

/// A Boost.Context stack allocator that hands out memory owned by `Stacks`.
struct LentStack {
  [[nodiscard]] boost::context::stack_context allocate() const {
    boost::context::stack_context context;
    context.size = bytes.size();
    context.sp = bytes.data() + bytes.size();
    return context;
  }
  void deallocate(boost::context::stack_context& /*context*/) const noexcept {}

  MutableBytes bytes;
};

}  // namespace

struct alignas(cache_line_bytes) FiberScheduler::Fiber {
  /// The suspended context: the rank's while it waits, and its worker's while it runs. Empty once
  /// the rank has finished.
  boost::context::fiber other_side;
  const Signal* awaited = nullptr;
  std::uint32_t seen = 0;
  std::uint32_t turn_count = 0;
  /// How often the rank has yielded since its latest exchange or wait, up to `yields_of_a_loop`.
  std::uint16_t yield_count = 0;
  ThreadState state;
  /// The stack frame in which the rank waits, which is prefetched before it resumes.
  const std::byte* frame = nullptr;
  bool awaits_watched = false;
  OtherStack other_stack;
  std::vector<std::pair<std::shared_ptr<const Signal>, std::uint32_t>> watched;

  [[nodiscard]] bool is_ready() const {
    if (!other_side) return false;
    if (awaited != nullptr) return awaited->load(std::memory_order_acquire) != seen;
    return !awaits_watched || std::ranges::any_of(watched, [](const auto& item) {
      return item.first->load(std::memory_order_acquire) != item.second;
    });
  }

  [[nodiscard]] RankSample sample(FiberState present) const {
    return {present, turn_count, awaits_watched ? static_cast<const void*>(this) : awaited};
  }

  [[nodiscard]] bool is_testing() const { return yield_count == yields_of_a_loop; }

  void take_turn() {
    if (!is_testing()) ++turn_count;
    state.swap_with_threads();
    switch_sides();
    state.swap_with_threads();
  }
  void prefetch_stack() const {
    constexpr std::ptrdiff_t line = cache_line_bytes;
    for (std::ptrdiff_t at = -2 * line; frame != nullptr && at < 8 * line; at += line)
      prefetch_to_read(frame + at);
  }
  void switch_sides() {
    void* saved = other_stack.start_switch();
    other_side = std::move(other_side).resume();
    other_stack.finish_switch(saved);
  }
};

struct alignas(cache_line_bytes) FiberScheduler::Worker {
  /// Only the worker writes these, and the monitor reads them.
  std::atomic<const Fiber*> running = nullptr;
  std::atomic<std::uint64_t> event_count = 0;
  std::atomic<pid_t> system_id = 0;
  std::thread::id thread;
  int outer_openmp_level = 0;

  void count_event() {
    event_count.store(event_count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

FiberScheduler::FiberScheduler(int rank_count, int worker_count, std::size_t stack_bytes)
    : rank_count_(rank_count),
      worker_count_(std::min(worker_count, rank_count)),
      spin_count_(worker_count_ > available_cores() ? 0 : worker_spins_before_yielding),
      stacks_(rank_count, stack_bytes),
      workers_(worker_count_) {}

FiberScheduler::~FiberScheduler() = default;

void FiberScheduler::run(FunctionRef<void(int)> task, int active_count) {
  // No rank starts until all threads exist. Otherwise a failure to create one would leave the other
  // ranks waiting for ever.
  std::promise<bool> all_made;
  const std::shared_future<bool> starts = all_made.get_future();
  std::vector<std::jthread> threads;
  std::jthread timer;
  try {
    for (int worker = 1; worker < worker_count_; ++worker) {
      threads.emplace_back([this, worker, starts] {
        if (starts.get()) work(worker);
      });
    }
    if (stall_monitor_ && rank_count_ > 1) {
      stall_monitor_->start(worker_count_, std::min(active_count, rank_count_));
      timer = std::jthread([this, starts, &stalls = *stall_monitor_](const std::stop_token& stop) {
        if (starts.get()) monitor(stalls, stop);
      });
    }
    fibers_.resize(rank_count_);
  } catch (...) {
    all_made.set_value(false);
    throw;
  }
  stalled_count_ = finished_count_ = 0;
  for (int rank = 0; rank < rank_count_; ++rank) {
    // The tops of the stacks are staggered. Otherwise the frames in which the ranks wait would all
    // map to the same few cache sets.
    const MutableBytes stack = stacks_.of(rank);
    const std::size_t shift_bytes = std::size_t{256} * (rank / worker_count_ % 16);
    fibers_[rank].other_stack = {stack.data(), stack.size()};
    fibers_[rank].other_side = {std::allocator_arg,
                                LentStack{stack.first(stack.size() - shift_bytes)},
                                [this, rank, task](boost::context::fiber&& worker) {
                                  fibers_[rank].other_side = std::move(worker);
                                  fibers_[rank].other_stack.finish_switch(nullptr);
                                  task(rank);
                                  std::ignore = fibers_[rank].other_stack.start_switch();
                                  return std::move(fibers_[rank].other_side);
                                }};
  }
  all_made.set_value(true);
  work(0);
  threads.clear();
  timer = {};
  fibers_.clear();
  for (int rank = 0; rank < rank_count_; ++rank) forget_outermost_frames(stacks_.of(rank));
}

std::vector<pid_t> FiberScheduler::worker_threads() const {
  std::vector<pid_t> threads;
  threads.reserve(workers_.size());
  for (const Worker& worker : workers_) threads.push_back(worker.system_id);
  return threads;
}

void FiberScheduler::note_exchange(int rank) {
  Worker& worker = workers_[rank % worker_count_];
  // OpenMP keeps a team's state in its primary thread, so the worker's next rank would inherit it.
  const bool is_in_region =
      rank_count_ > worker_count_ && openmp_level() > worker.outer_openmp_level;
  if (is_in_region || worker.thread != std::this_thread::get_id()) [[unlikely]] {
    print_fatal_message(
        is_in_region
            ? fmt::format(
                  "bsp: rank {} syncs inside an OpenMP parallel region, which ranks that "
                  "share a thread cannot do; give each its own with BSP_WORKERS={}, or sync "
                  "outside the region",
                  rank, rank_count_)
            : fmt::format(
                  "bsp: rank {} syncs on a thread that it has started, as in OpenMP's single "
                  "construct; with BSP_RANKS only the rank's first thread may",
                  rank));
    std::_Exit(EXIT_FAILURE);
  }
  worker.count_event();
  fibers_[rank].yield_count = 0;
}

void FiberScheduler::wait(int rank, const Signal& signal, std::uint32_t seen) {
  const auto has_changed = [&] { return signal.load(std::memory_order_acquire) != seen; };
  for (int spins = rank_count_ == worker_count_ ? spin_count_ : 0; spins > 0; --spins) {
    if (has_changed()) return;
    pause_in_spin();
  }
  if (has_changed()) return;
  Fiber& fiber = fibers_[rank];
  fiber.yield_count = 0;
  fiber.awaited = &signal;
  fiber.seen = seen;
  fiber.frame = static_cast<const std::byte*>(__builtin_frame_address(0));
  fiber.switch_sides();
  fiber.awaited = nullptr;
}

void FiberScheduler::watch(int rank, std::shared_ptr<const Signal> signal, std::uint32_t seen) {
  auto& watched = fibers_[rank].watched;
  std::erase_if(watched, [&](const auto& item) { return item.first == signal; });
  watched.emplace_back(std::move(signal), seen);
}

void FiberScheduler::wait_for_watched(int rank) {
  Fiber& fiber = fibers_[rank];
  fiber.yield_count = 0;
  fiber.awaits_watched = !fiber.watched.empty();
  fiber.switch_sides();
  fiber.awaits_watched = false;
  fiber.watched.clear();
}

void FiberScheduler::yield(int rank) {
  Fiber& fiber = fibers_[rank];
  if (!fiber.is_testing()) ++fiber.yield_count;
  fiber.switch_sides();
}

void FiberScheduler::work(int worker) {
  const Stacks::Watch watch(stacks_);
  workers_[worker].system_id = this_thread_system_id();
  workers_[worker].thread = std::this_thread::get_id();
  workers_[worker].outer_openmp_level = openmp_level();
  int unfinished_count = (rank_count_ - worker + worker_count_ - 1) / worker_count_;
  while (unfinished_count > 0) {
    if (!take_turns(worker, unfinished_count)) idle(worker);
  }
  const std::scoped_lock lock(stall_mutex_);
  ++finished_count_;
  note_stall();
}

bool FiberScheduler::take_turns(int worker, int& unfinished_count) {
  bool has_run = false;
  for (int rank = worker; rank < rank_count_; rank += worker_count_) {
    Fiber& fiber = fibers_[rank];
    if (!fiber.is_ready()) continue;
    if (const int later = rank + (2 * worker_count_); later < rank_count_)
      fibers_[later].prefetch_stack();
    take_turn(workers_[worker], fiber);
    if (!fiber.other_side) --unfinished_count;
    has_run = true;
  }
  return has_run;
}

bool FiberScheduler::has_ready(int first_rank, int stride) const {
  for (int rank = first_rank; rank < rank_count_; rank += stride) {
    if (fibers_[rank].is_ready()) return true;
  }
  return false;
}

void FiberScheduler::idle(int worker) {
  const auto can_go_on = [&] { return has_ready(worker, worker_count_); };
  for (int spins = spin_count_ * worker_count_ / rank_count_; spins > 0; --spins) {
    if (can_go_on()) return;
    pause_in_spin();
  }
  const auto bedtime = std::chrono::steady_clock::now() + yielding_before_sleeping;
  while (std::chrono::steady_clock::now() < bedtime) {
    if (can_go_on()) return;
    std::this_thread::yield();
  }
  std::unique_lock lock(stall_mutex_);
  note_stall();
  lock.unlock();
  while (!can_go_on()) std::this_thread::sleep_for(nap);
  lock.lock();
  --stalled_count_;
}

void FiberScheduler::note_stall() {
  if (++stalled_count_ < worker_count_ || finished_count_ == worker_count_ || has_ready(0, 1))
    return;
  report(Stall::deadlock, 0);
}

void FiberScheduler::take_turn(Worker& worker, Fiber& fiber) {
  // Both accesses are sequentially consistent, so either `inspect` sees that this rank is running,
  // or the worker sees the flag and waits for `inspect` to finish.
  worker.running.store(&fiber);
  if (is_reporting_.load()) [[unlikely]] {
    const std::scoped_lock wait(report_mutex_);
  }
  if (!fiber.is_testing()) worker.count_event();
  fiber.take_turn();
  worker.running.store(nullptr, std::memory_order_release);
}

void FiberScheduler::monitor(StallMonitor& stalls, const std::stop_token& stop) {
  std::vector<WorkerSample> workers;
  std::vector<RankSample> ranks(rank_count_);
  while (sleep_unless_stopped(stalls.tick_seconds(), stop)) {
    workers.clear();
    for (const Worker& worker : workers_)
      workers.push_back({worker.event_count, worker.running != nullptr, worker.system_id});
    inspect([&](std::span<const FiberState> states) {
      for (int rank = 0; rank < rank_count_; ++rank) {
        ranks[rank] =
            states[rank] == FiberState::running ? RankSample{} : fibers_[rank].sample(states[rank]);
      }
    });
    for (const auto& [stall, seconds] : stalls.tick(workers, ranks)) report(stall, seconds);
  }
}

void FiberScheduler::inspect(FunctionRef<void(std::span<const FiberState>)> visit) {
  const std::scoped_lock lock(report_mutex_);
  is_reporting_.store(true);
  std::vector<const Fiber*> running;
  running.reserve(workers_.size());
  for (const Worker& worker : workers_) running.push_back(worker.running.load());

  std::vector<FiberState> states(rank_count_, FiberState::running);
  for (int rank = 0; rank < rank_count_; ++rank) {
    const Fiber& fiber = fibers_[rank];
    if (running[rank % worker_count_] == &fiber) continue;
    states[rank] = fiber.is_ready() ? FiberState::queued : FiberState::waiting;
    if (fiber.is_testing()) states[rank] = FiberState::testing;
    if (!fiber.other_side) states[rank] = FiberState::finished;
  }
  visit(states);
  is_reporting_.store(false);
}

void FiberScheduler::report(Stall stall, double seconds) {
  inspect([&](std::span<const FiberState> states) {
    const std::string message =
        describe_stall_ ? describe_stall_(stall, states, seconds) : "bsp: deadlock";
    if (message.empty()) return;
    if (stall != Stall::long_wait) {
      print_fatal_message(message);
      std::_Exit(EXIT_FAILURE);
    }
    print_error_line(message);
  });
}

}  // namespace bsp::detail
