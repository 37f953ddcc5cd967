#pragma once

#include <optional>
#include <vector>

#include "core/cpu/cpu_time.hpp"

namespace bsp::detail {

/// The threads of each rank, with its first one, and the CPU time of all but the first ones.
struct ThreadUse {
  int count;
  Nanoseconds helper_time;
};

/// Measures the work of this process's helpers: the threads that carry no rank. It asks the system,
/// so it sees those of OpenMP, of a BLAS and of std::thread alike.
class HelperThreads {
 public:
  /// Counts from now on, unless it already does. `carriers` are the threads that run ranks, and
  /// must live until `stop`.
  void start(std::vector<pid_t> carriers);
  /// Does nothing unless it is counting.
  void stop();

  /// Empty if the helpers did too little to matter, as an MPI's own threads do.
  [[nodiscard]] std::optional<ThreadUse> use() const;

 private:
  struct Clocks {
    Nanoseconds wall = 0;
    Nanoseconds carriers = 0;
    Nanoseconds process = 0;
  };

  [[nodiscard]] Nanoseconds carriers_time() const;
  /// The number of helpers that have done a fair part of `helper_time`, or 0 if those have ended.
  [[nodiscard]] int count_living(Nanoseconds helper_time) const;

  std::vector<pid_t> carriers_;
  std::optional<Clocks> started_;
  Clocks sums_;
};

}  // namespace bsp::detail
