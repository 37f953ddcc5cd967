#include "trace/timing/turns.hpp"

#include <bit>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace bsp::detail::trace {

/// A ticket lock. The file's zeros are its initial state.
struct alignas(64) Turns::Queue {
  std::atomic<std::uint32_t> next_ticket;
  std::atomic<std::uint32_t> serving;
  std::atomic<Nanoseconds> served_since;
};

struct alignas(64) Turns::Shared {
  std::atomic<std::uint32_t> progress;
  /// One more than the core that the first rank found itself on.
  std::atomic<int> first_core;
};

namespace {

constexpr Nanoseconds longest_turn = 100'000'000;

/// A power of two, so that the tickets may wrap around.
std::size_t bell_count(const Turns::Shape& shape) {
  return std::bit_ceil(static_cast<std::size_t>(shape.p / shape.workers) + 2);
}

void* map_shared_file(const std::string& path, std::size_t bytes) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const int error =
      descriptor < 0 ? errno : posix_fallocate(descriptor, 0, static_cast<off_t>(bytes));
  if (error != 0) throw std::system_error(error, std::generic_category(), path);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  close(descriptor);
  return memory;
}

/// Deals the allowed cores out to the workers, from `first_core` on, so that two rehearsals with
/// one worker each need not take the same. Waking a process on another core takes several times as
/// long.
void bind_to_worker(const Turns::Shape& shape, int first_core) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  std::vector<int> cores;
  for (int offset = 0; offset < CPU_SETSIZE; ++offset) {
    const int core = (first_core + offset) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  const char* threads_text = std::getenv("OMP_NUM_THREADS");
  const long threads =
      std::max(1L, threads_text == nullptr ? 1 : std::strtol(threads_text, nullptr, 10));
  cpu_set_t own;
  CPU_ZERO(&own);
  for (long thread = 0; thread < std::min(threads, std::ssize(cores)); ++thread)
    CPU_SET(cores[((shape.rank % shape.workers * threads) + thread) % cores.size()], &own);
  sched_setaffinity(0, sizeof own, &own);
}

}  // namespace

Turns::Turns(const std::string& path, const Shape& shape)
    : shape_(shape),
      mapped_bytes_(sizeof(Shared) + (shape.workers * (sizeof(Queue) + (bell_count(shape) *
                                                                        sizeof(std::uint32_t))))),
      shared_(static_cast<Shared*>(map_shared_file(path, mapped_bytes_))) {
  auto* queues = reinterpret_cast<Queue*>(shared_ + 1);
  const int worker = shape.rank % shape.workers;
  queue_ = queues + worker;
  bells_ = reinterpret_cast<std::atomic<std::uint32_t>*>(queues + shape.workers) +
           (worker * bell_count(shape));
  int unset = 0;
  shared_->first_core.compare_exchange_strong(unset, 1 + std::max(sched_getcpu(), 0));
  bind_to_worker(shape, shared_->first_core - 1);
}

Turns::~Turns() {
  give_up();
  munmap(shared_, mapped_bytes_);
}

std::atomic<std::uint32_t>& Turns::bell_for(std::uint32_t ticket) const {
  return bells_[ticket % bell_count(shape_)];
}

void Turns::serve_after(std::uint32_t ticket) {
  if (!queue_->serving.compare_exchange_strong(ticket, ticket + 1)) return;
  queue_->served_since = now();
  std::atomic<std::uint32_t>& bell = bell_for(ticket + 1);
  ++bell;
  syscall(SYS_futex, &bell, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void Turns::take() {
  if (has_turn_ || is_queueing_.exchange(true)) return;
  const std::uint32_t last_ticket = std::exchange(ticket_, queue_->next_ticket++);
  if (ticket_ != last_ticket + 1) has_switched_ = true;
  std::atomic<std::uint32_t>& bell = bell_for(ticket_);
  // The sleepers look for an overdue turn in rotation, a few hundred times a second together.
  const Nanoseconds nap =
      std::max<Nanoseconds>(longest_turn, 4'000'000L * shape_.p / shape_.workers);
  const timespec timeout{nap / 1'000'000'000, nap % 1'000'000'000};
  while (true) {
    const std::uint32_t rings = bell;
    const std::uint32_t serving = queue_->serving;
    if (static_cast<std::int32_t>(ticket_ - serving) <= 0) break;
    if (syscall(SYS_futex, &bell, FUTEX_WAIT, rings, &timeout, nullptr, 0) == 0) continue;
    const std::uint32_t holder = queue_->serving;
    if (holder != ticket_ && now() - queue_->served_since >= longest_turn) serve_after(holder);
  }
  queue_->served_since = now();
  has_turn_ = true;
  is_queueing_ = false;
}

void Turns::give_up() {
  if (has_turn_.exchange(false)) serve_after(ticket_);
}

bool Turns::pass() {
  if (!has_turn_.exchange(false)) return false;
  // While all of a worker's ranks wait for another worker's, its first rank slows the round down.
  constexpr int eager_turns = 32;
  const std::uint32_t progress = shared_->progress;
  idle_turns_ = progress == seen_progress_ ? idle_turns_ + 1 : 0;
  seen_progress_ = progress;
  if (shape_.rank < shape_.workers && idle_turns_ > eager_turns)
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(idle_turns_, 2000)));
  serve_after(ticket_);
  take();
  return true;
}

Nanoseconds Turns::time_of_turn() const {
  return now() - queue_->served_since;
}

void Turns::note_progress() {
  shared_->progress.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace bsp::detail::trace
