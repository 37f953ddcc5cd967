#include "tool/rehearsal/attempt.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/time.hpp>

#include "tool/launching/cores.hpp"
#include "tool/launching/preloading.hpp"
#include "tool/launching/processes.hpp"
#include "tool/launching/program_file.hpp"
#include "tool/launching/standard_input.hpp"
#include "tool/rehearsal/progress.hpp"

namespace apps::tool {
namespace {

Child command_for(Child program, int p, const Setting& setting, Way way) {
  const int workers = share_out_cores(program, setting.workers, setting.threads);
  if (way == Way::in_process || way == Way::in_process_unless_mpi) {
    program.variables["BSP_RANKS"] = std::to_string(p);
    if (way == Way::in_process_unless_mpi) preload(program, "libbsp_mpi_detector.so");
    preload(program, "libbsp_heap_counter.so");
    return program;
  }
  if (way == Way::processes) {
    program.variables["BSP_TURNS"] = std::to_string(workers);
    preload_recorder(program);
  }
  return launch_on_this_machine(program, p);
}

}  // namespace

Attempt::Attempt(const Plan& plan, const Run& run, const Setting& setting, Way way,
                 const Times& times)
    : run_(run),
      provenance_{plan.pattern, run.fill_in(plan.pattern),
                  executable_checksum(run.fill_in(plan.pattern)), run.parameters,
                  plan.input_options()},
      ledgers_(setting.folder, run.name) {
  const RunInputs inputs(plan, run);
  const std::string path = ledgers_.recording_path();
  const double trial_seconds = times.trial_seconds;
  const bool is_trial = trial_seconds > 0;
  const RepeatedInput input;
  Child program{inputs.words(), {{"BSP_LEDGER", path}}, setting.stdout_to_stderr, is_trial};
  program.input = input.descriptor();
  Child child = command_for(std::move(program), run.p, setting, way);
  const std::string checkpoints = path + ".checkpoints";
  std::filesystem::create_directory(checkpoints);
  child.variables["BSP_CHECKPOINT_FOLDER"] = checkpoints;
  Progress progress(path + ".trace", run.p, times.expected_seconds);
  bool is_overdue = false;
  child.on_progress = [&](double seconds) {
    if (way == Way::processes) progress.show(seconds);
    is_overdue = is_trial && seconds > trial_seconds;
    return !is_overdue;
  };

  const double start = bsp::clock_seconds();
  ChildResult result = run_child(child);
  std::filesystem::remove_all(checkpoints);
  if (ledgers_.has_companion(".trace/0")) {
    const ChildResult assembled = assemble_ledger(path);
    if (result.failure.empty() && !assembled.failure.empty())
      result = {"left traces that were not made into a ledger", assembled.interrupting_signal};
  }
  seconds_ = bsp::clock_seconds() - start;
  failure_ =
      is_overdue ? fmt::format("did not end within {:.0f} s", trial_seconds) : result.failure;
  if (result.interrupting_signal != 0) {
    if (is_trial) ledgers_.discard();
    throw Interruption(fmt::format("{} on {} ranks {}{}", provenance_.command[0], run.p, failure_,
                                   keep_as_partial()),
                       result.interrupting_signal);
  }
  try {
    if (failure_.empty()) failure_ = ledgers_.find_fault();
  } catch (const std::runtime_error& error) {
    throw bsp::Error(error.what() + keep_as_partial());
  }
  if (failure_.empty() || ledgers_.is_begun()) return;
  if (const std::string obstacle = obstacle_to_recording(inputs.words()[0]); !obstacle.empty())
    failure_ += "; it " + obstacle;
}

Attempt::~Attempt() {
  if (is_kept_) return;
  try {
    ledgers_.discard();
  } catch (const std::filesystem::filesystem_error& error) {
    std::fprintf(stderr, "bsp: warning: %s\n", error.what());
  }
}

std::string Attempt::keep_as_partial() {
  is_kept_ = true;
  const std::vector<std::string> paths = ledgers_.keep_as_partial();
  if (paths.empty()) return "";
  return fmt::format("; its {} {}", paths.size() == 1 ? "ledger is" : "ledgers are",
                     fmt::join(paths, ", "));
}

RunLedgers::Kept Attempt::keep() {
  is_kept_ = true;
  try {
    if (failure_.empty()) return ledgers_.keep(run_.p, provenance_, run_.parameters);
  } catch (const std::runtime_error& error) {
    throw bsp::Error(error.what() + keep_as_partial());
  }
  throw bsp::Error(fmt::format("{} on {} ranks {}{}", provenance_.command[0], run_.p, failure_,
                               keep_as_partial()));
}

}  // namespace apps::tool
