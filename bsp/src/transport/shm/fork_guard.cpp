#include "transport/shm/fork_guard.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

struct Range {
  std::size_t size_bytes;
  /// The private copy during a fork, or MAP_FAILED if there was no memory for it.
  void* snapshot = MAP_FAILED;
};

struct Guarded {
  /// Held across the fork.
  std::mutex mutex;
  std::map<std::byte*, Range> ranges;
};

Guarded& guarded() {
  // Never destroyed, since a static array may outlive it.
  static auto* const all = new Guarded;
  return *all;
}

void take_snapshots() {
  guarded().mutex.lock();
  // Linux would overcommit a mapping beyond the free memory, and then kill the parent as it copies.
  std::uint64_t spare_bytes = guarded().ranges.empty() ? 0 : spare_memory_bytes();
  for (auto& [data, range] : guarded().ranges) {
    range.snapshot = MAP_FAILED;
    if (range.size_bytes > spare_bytes) continue;
    spare_bytes -= range.size_bytes;
    range.snapshot =
        mmap(nullptr, range.size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range.snapshot != MAP_FAILED) std::memcpy(range.snapshot, data, range.size_bytes);
  }
}

void drop_snapshots() {
  for (const auto& [data, range] : guarded().ranges) {
    if (range.snapshot != MAP_FAILED) munmap(range.snapshot, range.size_bytes);
  }
  guarded().mutex.unlock();
}

bool move_snapshot(const Range& range, std::byte* data) {
  // A raw system call, because up to version 1.13 UCX's hook on mremap() drops the new address.
  return syscall(SYS_mremap, range.snapshot, range.size_bytes, range.size_bytes,
                 MREMAP_MAYMOVE | MREMAP_FIXED, data) == reinterpret_cast<long>(data);
}

void move_into_snapshots() {
  for (const auto& [data, range] : guarded().ranges) {
    if (range.snapshot != MAP_FAILED && move_snapshot(range, data)) continue;
    // Without a snapshot the range is made inaccessible. A child that only calls exec is
    // unaffected, and any other must not touch its parent's data.
    mprotect(data, range.size_bytes, PROT_NONE);
    constexpr std::string_view warning =
        "bsp: warning: no memory to copy an array for a forked child, which cannot touch it\n";
    std::ignore = write(STDERR_FILENO, warning.data(), warning.size());
  }
  guarded().ranges.clear();
  guarded().mutex.unlock();
}

}  // namespace

void guard_from_forks(MutableBytes pages) {
  static std::once_flag is_registered;
  std::call_once(is_registered,
                 [] { pthread_atfork(take_snapshots, drop_snapshots, move_into_snapshots); });
  const std::scoped_lock lock(guarded().mutex);
  guarded().ranges.insert_or_assign(pages.data(), Range{pages.size()});
}

void stop_guarding(std::byte* first_page) noexcept {
  const std::scoped_lock lock(guarded().mutex);
  guarded().ranges.erase(first_page);
}

}  // namespace bsp::detail
