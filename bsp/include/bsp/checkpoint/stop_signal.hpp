#pragma once

#include <source_location>

#include <bsp/runtime/world.hpp>

namespace bsp {

/// Catches a scheduler's warning, `SIGUSR1` or `SIGTERM`, so that all ranks can stop at the same
/// superstep. Link to `bsp::checkpoint`.
///
///     bsp::StopSignal stop(world);
///     while (step < steps && !stop.has_arrived()) advance(u, step++);
///     checkpoint.save();
///     // and in main, after the block:
///     return bsp::StopSignal::exit_status();
///
/// While it lives, these signals no longer end the process, though a handler that was there before
/// is still called. Afterwards a host application has its own handlers back. A standalone program
/// goes on catching `SIGUSR1`, and after a stop `SIGTERM`, so that a late warning cannot change its
/// status. It keeps a pointer to the World, which must outlive it and must not be moved.
///
/// Without `--signal`, Slurm sends the ranks of `srun` `SIGTERM` at the time limit itself, and by
/// default they have 30 s to save. docs/slurm.md has the job script.
class StopSignal {
 public:
  /// `EX_TEMPFAIL` of `<sysexits.h>`: the run is unfinished, and should be started again.
  static constexpr int requeue_status = 75;

  /// Starts to catch the signals, and does not communicate. Make it first in the block, since until
  /// then a signal ends the process.
  explicit StopSignal(World& world);
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  /// Whether any rank has had a signal; all get the same answer. Collective; ends the superstep.
  ///
  /// Cost: an all-reduce of one word, so call it only every so many steps if those are very short.
  [[nodiscard]] bool has_arrived(std::source_location location = std::source_location::current());

  /// `requeue_status` if `has_arrived` has returned true in this process, and else 0.
  [[nodiscard]] static int exit_status();

 private:
  World* world_;
  bool has_host_;
};

}  // namespace bsp
