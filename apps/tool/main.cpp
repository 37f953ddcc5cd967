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
  const char* summary;
  tool::Action (*define)(CommandLine&);
};

constexpr std::array<Command, 11> commands{{
    {"record", "Record the communication and compute times of an MPI program", tool::define_record},
    {"rehearse", "Record a program on more ranks than this computer has cores",
     tool::define_rehearse},
    {"show", "Show where the time of a recorded run goes", tool::define_show},
    {"predict", "Predict a program's time and memory on a cluster", tool::define_predict},
    {"report", "Write an HTML page on where the time goes and how the program scales",
     tool::define_report},
    {"fit", "Fit scaling laws to the recorded runs of a program", tool::define_fit},
    {"diff", "Compare the work and communication of two recorded runs", tool::define_diff},
    {"export", "Convert recorded runs for Perfetto, a spreadsheet or Extra-P", tool::define_export},
    {"probe", "Measure a cluster or a GPU, for use in predictions", tool::define_probe},
    {"machines", "List or describe the machines on which runs can be predicted",
     tool::define_machines},
    {"gpu", "Predict the time of one GPU kernel, or list the bundled cards", tool::define_gpu},
}};

int run(int argc, char** argv) {
  CommandLine line("bsp",
                   "Record parallel programs, and predict their time and memory on a cluster");
  line.example("Record an MPI or bsp program on 4 and on 16 ranks, on this computer",
               "bsp rehearse --ranks 4,16 -o runs -- ./my_program");
  line.example("Predict the larger run on a bundled cluster",
               "bsp predict runs/p16.jsonl --machine google-h3");
  std::vector<std::pair<CommandLine, tool::Action>> defined;
  for (const Command& command : commands) {
    CommandLine subcommand = line.subcommand(command.name, command.summary);
    defined.emplace_back(subcommand, command.define(subcommand));
  }
  if (line.print_definition_if_asked(argc, argv)) return exit_done;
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
