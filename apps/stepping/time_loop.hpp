#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <bsp/checkpoint/checkpoint.hpp>
#include <bsp/checkpoint/stop_signal.hpp>

#include "common/application.hpp"

// The time loop of bsp-heat and bsp-md, which saves checkpoints and stops on a scheduler's warning.

namespace apps {

struct Stepping {
  std::int64_t steps = 100;
  std::string checkpoint;
  std::int64_t checkpoint_every = -1;

  void define(CommandLine& line);
  /// Throws WrongUsage.
  void check() const;
};

/// A simulation that can go on from a checkpoint. It starts in its initial state.
class Resumable {
 public:
  Resumable() = default;
  Resumable(const Resumable&) = delete;
  Resumable& operator=(const Resumable&) = delete;
  virtual ~Resumable() = default;

  /// Collective.
  virtual void step() = 0;
  virtual void add_state(bsp::Checkpoint& checkpoint) = 0;
  /// Collective: derives all else from what `add_state` has added.
  virtual void after_restore() {}
};

struct FinishedRun {
  std::int64_t resumed_from_step;
  double seconds;

  /// As in ", resumed from step 40", or empty.
  [[nodiscard]] std::string resumed_text() const;
};

/// Make it before the simulation, so that a warning during the set-up is not fatal.
class TimeLoop {
 public:
  TimeLoop(bsp::World& world, Stepping stepping);

  /// Collective: takes the steps that remain, as the ledger's phase `phase`. Empty if a signal has
  /// stopped the run. Throws Refusal if the checkpoint cannot be read or written.
  [[nodiscard]] std::optional<FinishedRun> run(std::string_view phase, Resumable& simulation);

 private:
  [[nodiscard]] std::optional<FinishedRun> run_with_checkpoints(std::string_view phase,
                                                                Resumable& simulation);

  bsp::World& world_;
  Stepping stepping_;
  /// Null without a checkpoint.
  std::unique_ptr<bsp::StopSignal> stop_;
};

/// Like `run_application`, but the status of a stopped run is that for queueing it again.
[[nodiscard]] int run_stepping_application(
    CommandLine& command_line, int argc, char** argv, const Application& application,
    std::source_location location = std::source_location::current());

}  // namespace apps
