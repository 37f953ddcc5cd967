#include "transport/fibers/crew.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <future>
#include <thread>

#include <boost/context/fiber.hpp>
#include <cxxabi.h>

#include "core/buffer.hpp"
#include "core/ending.hpp"
#include "core/processor.hpp"
#include "core/system.hpp"
#include "transport/fibers/stack_switch.hpp"

namespace bsp::detail {
namespace {

constexpr int spins_before_yielding = 2000;
constexpr auto yielding_before_sleeping = std::chrono::milliseconds(5);
constexpr auto nap = std::chrono::microseconds(100);

/// What the C++ runtime keeps for each thread, and a rank needs for itself. Without it, a sync
/// inside a `catch` would hand one rank's exception to the next.
struct ThreadState {
  /// As the Itanium ABI lays out `__cxa_eh_globals`.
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

struct alignas(cache_line_bytes) Crew::Fiber {
  /// The rank while it waits, and its worker while it runs. Empty once it has finished.
  boost::context::fiber other_side;
  const Signal* awaited = nullptr;
  std::uint32_t seen = 0;
  ThreadState state;
  /// Near the top of its stack while it waits.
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

  void take_turn() {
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
    void* saved = other_stack.go();
    other_side = std::move(other_side).resume();
    other_stack.come_back(saved);
  }
};

Crew::Crew(int rank_count, int worker_count, std::size_t stack_bytes)
    : rank_count_(rank_count),
      worker_count_(std::min(worker_count, rank_count)),
      spin_count_(worker_count_ > available_cores() ? 0 : spins_before_yielding),
      stacks_(rank_count, stack_bytes) {}

Crew::~Crew() = default;

void Crew::run(FunctionRef<void(int)> task) {
  // No rank starts until all threads are there, or a thread that cannot be made would hang the
  // rest.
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
    if (timeout_seconds_ > 0) {
      timer = std::jthread([this, starts](const std::stop_token& stop) {
        if (starts.get()) watch_the_time(stop);
      });
    }
    fibers_.resize(rank_count_);
  } catch (...) {
    all_made.set_value(false);
    throw;
  }
  stalled_count_ = finished_count_ = 0;
  for (int rank = 0; rank < rank_count_; ++rank) {
    // Or the frames in which all ranks wait would compete for the same few sets of the caches.
    const MutableBytes stack = stacks_.of(rank);
    const std::size_t shift_bytes = std::size_t{256} * (rank / worker_count_ % 16);
    fibers_[rank].other_stack = {stack.data(), stack.size()};
    fibers_[rank].other_side = {std::allocator_arg,
                                LentStack{stack.first(stack.size() - shift_bytes)},
                                [this, rank, task](boost::context::fiber&& worker) {
                                  fibers_[rank].other_side = std::move(worker);
                                  fibers_[rank].other_stack.come_back(nullptr);
                                  task(rank);
                                  std::ignore = fibers_[rank].other_stack.go();
                                  return std::move(fibers_[rank].other_side);
                                }};
  }
  running_.assign(worker_count_, nullptr);
  all_made.set_value(true);
  work(0);
  threads.clear();
  timer = {};
  fibers_.clear();
}

void Crew::wait(int rank, const Signal& signal, std::uint32_t seen) {
  const auto has_changed = [&] { return signal.load(std::memory_order_acquire) != seen; };
  for (int spins = rank_count_ == worker_count_ ? spin_count_ : 0; spins > 0; --spins) {
    if (has_changed()) return;
    pause_in_spin();
  }
  if (has_changed()) return;
  Fiber& fiber = fibers_[rank];
  fiber.awaited = &signal;
  fiber.seen = seen;
  fiber.frame = static_cast<const std::byte*>(__builtin_frame_address(0));
  fiber.switch_sides();
  fiber.awaited = nullptr;
}

void Crew::watch(int rank, std::shared_ptr<const Signal> signal, std::uint32_t seen) {
  auto& watched = fibers_[rank].watched;
  std::erase_if(watched, [&](const auto& item) { return item.first == signal; });
  watched.emplace_back(std::move(signal), seen);
}

void Crew::wait_for_watched(int rank) {
  Fiber& fiber = fibers_[rank];
  fiber.awaits_watched = !fiber.watched.empty();
  fiber.switch_sides();
  fiber.awaits_watched = false;
  fiber.watched.clear();
}

void Crew::give_way(int rank) {
  fibers_[rank].switch_sides();
}

void Crew::work(int worker) {
  const Stacks::Watch watch(stacks_);
  int unfinished_count = (rank_count_ - worker + worker_count_ - 1) / worker_count_;
  while (unfinished_count > 0) {
    if (!take_turns(worker, unfinished_count)) idle(worker);
  }
  const std::scoped_lock lock(stall_mutex_);
  ++finished_count_;
  note_stall();
}

bool Crew::take_turns(int worker, int& unfinished_count) {
  bool has_run = false;
  for (int rank = worker; rank < rank_count_; rank += worker_count_) {
    Fiber& fiber = fibers_[rank];
    if (!fiber.is_ready()) continue;
    if (const int later = rank + (2 * worker_count_); later < rank_count_)
      fibers_[later].prefetch_stack();
    if (timeout_seconds_ > 0) {
      take_timed_turn(worker, fiber);
    } else {
      fiber.take_turn();
    }
    if (!fiber.other_side) --unfinished_count;
    has_run = true;
  }
  return has_run;
}

bool Crew::has_ready(int first_rank, int stride) const {
  for (int rank = first_rank; rank < rank_count_; rank += stride) {
    if (fibers_[rank].is_ready()) return true;
  }
  return false;
}

void Crew::idle(int worker) {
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

void Crew::note_stall() {
  if (++stalled_count_ < worker_count_ || finished_count_ == worker_count_ || has_ready(0, 1))
    return;
  std::vector<bool> waits(rank_count_);
  for (int rank = 0; rank < rank_count_; ++rank) waits[rank] = bool(fibers_[rank].other_side);
  end_in(Stall::deadlock, waits);
}

void Crew::take_timed_turn(int worker, Fiber& fiber) {
  const auto note = [&](const Fiber* running) {
    const std::scoped_lock lock(turn_mutex_);
    running_[worker] = running;
    ++turn_count_;
  };
  note(&fiber);
  fiber.take_turn();
  note(nullptr);
}

void Crew::watch_the_time(const std::stop_token& stop) {
  constexpr int looks_per_timeout = 8;
  const std::chrono::duration<double> period(timeout_seconds_ / looks_per_timeout);
  std::condition_variable_any never;
  std::unique_lock lock(turn_mutex_);
  for (int still_looks = 0; !stop.stop_requested();) {
    const std::uint64_t turns = turn_count_;
    never.wait_for(lock, stop, period, [] { return false; });
    still_looks = turn_count_ == turns ? still_looks + 1 : 0;
    if (still_looks < looks_per_timeout || stop.stop_requested()) continue;
    std::vector<bool> waits(rank_count_);
    for (int rank = 0; rank < rank_count_; ++rank) {
      const Fiber& fiber = fibers_[rank];
      waits[rank] = running_[rank % worker_count_] != &fiber && fiber.other_side;
    }
    if (std::ranges::count(waits, true) > 0) end_in(Stall::timeout, waits);
  }
}

void Crew::end_in(Stall stall, const std::vector<bool>& waits) const {
  say_last_words(describe_stall_ ? describe_stall_(stall, waits) : "bsp: deadlock");
  std::_Exit(EXIT_FAILURE);
}

}  // namespace bsp::detail
