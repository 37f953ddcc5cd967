#include "gpu/emulation/emulated_launch.hpp"

#include <atomic>
#include <limits>
#include <numeric>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "gpu/emulation/lockstep.hpp"

namespace bsp::detail {
namespace {

/// As large as a GPU's largest block, and long enough for the host's prefetcher.
constexpr std::size_t block_items = 1024;
/// Bounds the time and memory of a lockstep whose threads each write much.
constexpr std::size_t most_lockstep_writes = 1 << 14;

/// Calls `visit` with the first item and the end of each block. Consecutive calls are far apart.
void for_each_block(std::size_t first, std::size_t end,
                    FunctionRef<void(std::size_t, std::size_t)> visit) {
  constexpr double golden_share = 0.618;
  const std::size_t count = (end - first + block_items - 1) / block_items;
  auto stride = static_cast<std::size_t>(golden_share * static_cast<double>(count));
  while (std::gcd(stride, count) != 1) ++stride;
  // The first block is a whole one, if there is any.
  for (std::size_t turn = 0, block = (count - 1) / 2; turn < count; ++turn) {
    const std::size_t start = first + (block * block_items);
    visit(start, std::min(start + block_items, end));
    block = (block + stride) % count;
  }
}

class ThreadRunner {
 public:
  explicit ThreadRunner(const EmulatedLaunch& launch)
      : launch_(launch), wants_lockstep_(!launch.arrays.empty()) {}

  void run(std::size_t first, std::size_t end, RunRow run_row) {
    for_each_block(first, end, [&](std::size_t start, std::size_t stop) {
      if (launch_.checks && !launch_.arrays.empty()) return run_checked(start, stop, run_row);
      if (std::exchange(wants_lockstep_, false)) start = run_in_lockstep(start, stop, run_row);
      while (start < stop) {
        const gpu::Shape at = item_at<3>(start, launch_.items);
        const std::size_t count = std::min(stop - start, launch_.items.x - at.x);
        run_row(at, count);
        start += count;
      }
    });
  }

 private:
  void run_checked(std::size_t first, std::size_t end, RunRow run_row) {
    if (!check_) check_.emplace(launch_.arrays);
    TouchLog log(launch_.arrays, std::numeric_limits<std::size_t>::max());
    for (std::size_t thread = first; thread < end; ++thread) {
      log.clear();
      run_row(item_at<3>(thread, launch_.items), 1);
      if (const std::optional<Race> race = check_->add(thread, log))
        throw std::runtime_error(
            "BSP_CHECK: " + race_text(*race) +
            ". The check goes by whole elements, each taken from its View by []");
    }
  }

  /// Returns the first thread that it has left to run.
  std::size_t run_in_lockstep(std::size_t thread, std::size_t end, RunRow run_row) {
    Lockstep lockstep;
    TouchLog log(launch_.arrays, most_lockstep_writes);
    for (; thread < end && lockstep.write_count() < most_lockstep_writes; ++thread) {
      log.clear();
      run_row(item_at<3>(thread, launch_.items), 1);
      lockstep.add(thread, log);
    }
    // A rehearsal has thousands of ranks with the same kernels.
    static std::atomic_flag has_warned;
    if (const std::optional<Race> race = lockstep.commit(); race && !has_warned.test_and_set()) {
      warn(
          fmt::format("kernel {} may lose writes, as it would on a GPU: {}. BSP_CHECK=1 watches "
                      "every thread, and stops at the first race",
                      excerpt(launch_.kernel), race_text(*race)));
    }
    return thread;
  }

  /// The indices that the body of that thread receives.
  [[nodiscard]] std::string thread_text(std::size_t thread) const {
    const gpu::Shape at = item_at<3>(thread, launch_.items);
    std::vector<Index> indices{static_cast<Index>(at.x), static_cast<Index>(at.y),
                               static_cast<Index>(at.z)};
    indices.resize(launch_.dimensions);
    if (!launch_.origin.empty()) {
      std::ranges::reverse(indices);
      std::ranges::transform(indices, launch_.origin, indices.begin(), std::plus<>());
    }
    return indices.size() == 1 ? std::to_string(indices[0])
                               : fmt::format("({})", fmt::join(indices, ", "));
  }

  [[nodiscard]] std::string race_text(const Race& race) const {
    const std::string element = launch_.arrays[race.array].element_text(race.index);
    const auto [one, other] = std::minmax(race.writer, race.other);
    if (race.do_both_write) {
      return fmt::format(
          "threads {} and {} both write {}; use bsp::gpu::atomic_add or its like, and atomic_load "
          "to read it",
          thread_text(one), thread_text(other), element);
    }
    return fmt::format(
        "thread {} writes {}, which thread {} touches too; write to another array, "
        "or let both use bsp::gpu::atomic_ functions",
        thread_text(race.writer), element, thread_text(race.other));
  }

  const EmulatedLaunch& launch_;
  bool wants_lockstep_;
  std::optional<RaceCheck> check_;
};

}  // namespace

void EmulatedLaunch::operator()() const {
  // On a GPU, nothing that a kernel does takes the host's memory.
  const UncountedMemory uncounted;
  ThreadRunner runner(*this);
  body(
      [&](std::size_t first, std::size_t end, RunRow run_row) { runner.run(first, end, run_row); });
}

}  // namespace bsp::detail
