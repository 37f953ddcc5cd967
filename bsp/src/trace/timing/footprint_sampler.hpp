#pragma once

#include <unordered_map>

#include "trace/format.hpp"

namespace bsp::detail::trace {

/// Measures how much memory the compute between two call sites touches, since an MPI program
/// declares none. It clears the referenced bits of the process's pages, and counts those that are
/// set afterwards. That takes a millisecond or more, so it samples only stretches that recur, each
/// once it has taken long enough to pay for it.
class FootprintSampler {
 public:
  /// Sampling may cost `budget` times the compute. The samples go into `header`.
  FootprintSampler(Header& header, double budget);
  FootprintSampler(const FootprintSampler&) = delete;
  FootprintSampler& operator=(const FootprintSampler&) = delete;
  ~FootprintSampler();

  /// Call it after each stretch of at least `Footprint::shortest`. Setting the bits slows a sampled
  /// stretch, whose `compute` is therefore cut to what it took the last time. Returns whether it
  /// made system calls.
  bool note(std::uint32_t key, Nanoseconds& compute);

 private:
  struct Stretch {
    Nanoseconds total = 0;
    Nanoseconds latest = 0;
    /// The total at which a further sample is due.
    Nanoseconds next_sample = 0;
    Footprint* sample = nullptr;
    /// The stretch that came after it the last time.
    Stretch* successor = nullptr;
  };

  [[nodiscard]] bool clear_referenced_bits();
  void take_sample(std::uint32_t key, Stretch& stretch, Nanoseconds& compute);

  Header& header_;
  double budget_;
  /// Pages whose protection is changed to make the kernel flush the TLB.
  void* flush_pages_;
  std::unordered_map<std::uint32_t, Stretch> stretches_;
  Stretch* previous_ = nullptr;
  Nanoseconds cost_ = 1'000'000;
  std::uint64_t baseline_bytes_ = 0;
  bool is_sampling_ = false;
};

}  // namespace bsp::detail::trace
