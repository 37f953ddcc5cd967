#include "stepping/time_loop.hpp"

#include <fmt/format.h>

#include "common/result.hpp"

namespace apps {

void Stepping::define(CommandLine& line) {
  line.whole("--steps", steps, 0, "The number of time steps, counting those before a restart");
  line.text("--checkpoint FILE", checkpoint,
            "An HDF5 file to restart from, if it exists, and to save to");
  line.whole("--checkpoint-every", checkpoint_every, 1,
             "Save after every N steps (default: after the last)");
}

void Stepping::check() const {
  if (checkpoint_every > 0 && checkpoint.empty())
    throw WrongUsage("--checkpoint-every needs --checkpoint FILE");
}

std::string FinishedRun::resumed_text() const {
  return resumed_from_step > 0 ? fmt::format(", resumed from step {}", resumed_from_step) : "";
}

TimeLoop::TimeLoop(bsp::World& world, Stepping stepping)
    : world_(world),
      stepping_(std::move(stepping)),
      stop_(stepping_.checkpoint.empty() ? nullptr : std::make_unique<bsp::StopSignal>(world)) {}

std::optional<FinishedRun> TimeLoop::run(std::string_view phase, Resumable& simulation) {
  if (!stop_) {
    return FinishedRun{0, timed_phase(world_, phase, [&] {
                         for (std::int64_t step = 0; step < stepping_.steps; ++step)
                           simulation.step();
                       })};
  }
  try {
    return run_with_checkpoints(phase, simulation);
  } catch (const bsp::FileError& error) {
    throw Refusal(error.what());
  }
}

std::optional<FinishedRun> TimeLoop::run_with_checkpoints(std::string_view phase,
                                                          Resumable& simulation) {
  bsp::Checkpoint checkpoint(world_, stepping_.checkpoint);
  std::int64_t step = 0;
  checkpoint.add("step", step);
  simulation.add_state(checkpoint);
  if (checkpoint.restore("restore")) {
    if (step < stepping_.steps) checkpoint.require_writable();
    simulation.after_restore();
  }
  if (step < 0 || step > stepping_.steps) {
    throw Refusal(fmt::format("{}: is at step {}, but --steps is {}, which counts from the start",
                              stepping_.checkpoint, step, stepping_.steps));
  }

  const std::int64_t first_step = step;
  const std::int64_t every =
      stepping_.checkpoint_every > 0 ? stepping_.checkpoint_every : stepping_.steps;
  const double seconds = timed_phase(world_, phase, [&] {
    for (bool stops = false; step < stepping_.steps && !stops;) {
      simulation.step();
      stops = ++step < stepping_.steps && stop_->has_arrived();
      if (!stops && step % every != 0) continue;
      checkpoint.save("state");
    }
  });
  if (step == stepping_.steps) return FinishedRun{first_step, seconds};
  if (world_.rank() == 0) {
    fmt::print(stderr,
               "Stopped by a signal after step {} of {}; the same command goes on from {}\n", step,
               stepping_.steps, stepping_.checkpoint);
  }
  return std::nullopt;
}

int run_stepping_application(CommandLine& command_line, int argc, char** argv,
                             const Application& application, std::source_location location) {
  const int status = run_application(command_line, argc, argv, application, location);
  return status == exit_done ? bsp::StopSignal::exit_status() : status;
}

}  // namespace apps
