#include "trace/timing/footprint_sampler.hpp"

#include <fstream>
#include <utility>

#include <sys/mman.h>
#include <sys/resource.h>

#include "core/cpu/cpu_time.hpp"
#include "core/system.hpp"

namespace bsp::detail::trace {
namespace {

/// Linux flushes single entries for up to 33 pages, and the whole TLB beyond.
constexpr std::size_t flush_bytes = std::size_t{256} << 10;
/// The program may change as it runs, so a stretch is sampled again after this much more time.
constexpr int resampling_factor = 32;

/// The pages that are marked, and all that have ever been faulted in. The latter catch temporary
/// arrays, which are unmapped again before they can be counted.
std::uint64_t touched_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return (1024 * number_after("/proc/self/smaps_rollup", "Referenced:").value_or(0)) +
         (usage.ru_minflt * page_bytes());
}

}  // namespace

FootprintSampler::FootprintSampler(Header& header, double budget)
    : header_(header),
      budget_(budget),
      flush_pages_(mmap(nullptr, flush_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)) {}

FootprintSampler::~FootprintSampler() {
  munmap(flush_pages_, flush_bytes);
}

bool FootprintSampler::clear_referenced_bits() {
  const Nanoseconds start = own_cpu_time();
  const bool is_cleared =
      static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "2" << std::flush);
  // The processor sets a page's bit only when it loads the page into the TLB.
  mprotect(flush_pages_, flush_bytes, PROT_READ);
  mprotect(flush_pages_, flush_bytes, PROT_READ | PROT_WRITE);
  // The pages of files stay marked, since other processes share them.
  baseline_bytes_ = touched_bytes();
  // The bits are yet to be set, and counted again.
  cost_ = 2 * (own_cpu_time() - start);
  if (!is_cleared) budget_ = 0;
  return is_cleared;
}

void FootprintSampler::take_sample(std::uint32_t key, Stretch& stretch, Nanoseconds& compute) {
  const std::uint64_t bytes = std::max(touched_bytes(), baseline_bytes_) - baseline_bytes_;
  // Marking a page can take far longer than a pass over it in the cache. A stretch that took much
  // longer still did other work than the last time.
  constexpr int most_slowdown = 4;
  constexpr Nanoseconds most_to_mark_a_page = 1000;
  const auto pages = static_cast<Nanoseconds>(bytes / page_bytes());
  if (stretch.latest > 0 &&
      compute < (most_slowdown * stretch.latest) + (pages * most_to_mark_a_page))
    compute = std::min(compute, stretch.latest);
  stretch.next_sample = resampling_factor * (stretch.total + compute);
  if (stretch.sample == nullptr && header_.footprint_count < header_.footprints.size())
    stretch.sample = &header_.footprints[header_.footprint_count++];
  if (stretch.sample != nullptr) *stretch.sample = {key, bytes, compute};
}

bool FootprintSampler::note(std::uint32_t key, Nanoseconds& compute) {
  Stretch& stretch = stretches_[key];
  const bool was_sampled = std::exchange(is_sampling_, false);
  if (was_sampled) take_sample(key, stretch, compute);
  stretch.total += compute;
  stretch.latest = compute;
  if (previous_ != nullptr) previous_->successor = &stretch;
  previous_ = &stretch;

  const Stretch* next = stretch.successor;
  if (next == nullptr || next->total < next->next_sample ||
      budget_ * to_seconds(next->total) < to_seconds(cost_))
    return was_sampled;
  is_sampling_ = clear_referenced_bits();
  return true;
}

}  // namespace bsp::detail::trace
