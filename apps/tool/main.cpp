#include <array>
#include <exception>
#include <vector>

#include <fmt/format.h>

#include <bsp/core/output_file.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace {

using namespace apps;

struct Command {
  const char* name;
  const char* description;
  tool::Action (*define)(CommandLine&);
};

constexpr std::array<Command, 11> commands{{
    {"probe", "Measure this machine; run it under mpirun", tool::define_probe},
    {"show", "Show where the time of a recorded run went", tool::define_show},
    {"predict", "Predict what a ledger, a model or a formula costs on a machine",
     tool::define_predict},
    {"record", "Record any MPI program; run it under mpirun", tool::define_record},
    {"rehearse", "Record a program at several rank counts, on the cores of this machine",
     tool::define_rehearse},
    {"fit", "Find formulas for the costs in some ledgers", tool::define_fit},
    {"report", "Write a page that says where the time goes, and what to do", tool::define_report},
    {"diff", "Show what changed between two ledgers", tool::define_diff},
    {"export", "Write ledgers for Perfetto, a spreadsheet or Extra-P", tool::define_export},
    {"machines", "List the bundled machines, or import one from benchmarks", tool::define_machines},
    {"gpu", "Price one kernel on a GPU, or list the bundled cards", tool::define_gpu},
}};

int run(int argc, char** argv) {
  CommandLine line("bsp",
                   "Measures machines, and prices the ledgers that BSP_LEDGER=FILE records.");
  std::vector<std::pair<CommandLine, tool::Action>> defined;
  for (const Command& command : commands) {
    CommandLine subcommand = line.subcommand(command.name, command.description);
    defined.emplace_back(subcommand, command.define(subcommand));
  }
  if (const auto status = line.parse(argc, argv, true)) return *status;
  for (const auto& [subcommand, action] : defined) {
    if (subcommand.was_chosen()) return action();
  }
  return exit_wrong_usage;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return check_standard_output("bsp", run(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bsp: %s\n", error.what());
    const bool is_wrong_usage = dynamic_cast<const WrongUsage*>(&error) != nullptr ||
                                dynamic_cast<const bsp::OverwriteError*>(&error) != nullptr;
    return is_wrong_usage ? exit_wrong_usage : exit_failed;
  }
}
