#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/output_file.hpp>

#include "tool/commands.hpp"
#include "tool/launching/launcher.hpp"
#include "tool/launching/preloading.hpp"
#include "tool/launching/processes.hpp"
#include "tool/launching/program_file.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;

struct RecordArguments {
  std::string ledger;
  std::vector<std::string> words;
  bool finishes = false;
};

void check_place(const RecordArguments& arguments) {
  const fs::file_status status = fs::status(arguments.ledger);
  if (fs::exists(status) && !fs::is_regular_file(status) && !fs::is_directory(status))
    throw WrongUsage("-o needs a plain file, since the ranks' traces are kept beside it");
  const bsp::OutputFile trial(arguments.ledger, arguments.words, bsp::OutputFile::Content::ledger);
}

int finish(const RecordArguments& arguments) {
  if (!arguments.words.empty()) throw WrongUsage("--finish runs no program");
  return assemble_ledger(arguments.ledger).failure.empty() ? exit_done : exit_failed;
}

int record(const RecordArguments& arguments) {
  if (arguments.finishes) return finish(arguments);
  if (arguments.words.empty()) throw WrongUsage("no program follows --");
  const std::string& program = arguments.words[0];
  if (is_launcher(program))
    throw WrongUsage(
        fmt::format("the launcher comes first: {} -n P bsp record -o LEDGER -- PROGRAM", program));
  check_place(arguments);
  if (const std::string obstacle = obstacle_to_recording(program); !obstacle.empty())
    throw bsp::Error(program + " " + obstacle);

  Child child{arguments.words, {{"BSP_LEDGER", fs::absolute(arguments.ledger)}}};
  preload_recorder(child);
  child.variables["BSP_RECORDED_PROCESS"] = std::to_string(getpid());
  // The program takes this process over, so the launcher's signals and its status need no relay.
  throw bsp::Error(fmt::format("{} cannot be run: {}", program, become(child)));
}

}  // namespace

Action define_record(CommandLine& command) {
  const auto arguments = std::make_shared<RecordArguments>();
  command.text("-o,--output FILE", arguments->ledger,
               "The ledger to write, on a file system that all ranks share",
               CommandLine::Need::required);
  command.flag("--finish", arguments->finishes,
               "Run no program, but make the ledger from the traces of a job that was killed");
  command.texts("PROGRAM", arguments->words, "After --: the MPI program and its arguments");
  command.example("Record a real run; the launcher comes first",
                  "mpirun -np 2 bsp record -o recorded.jsonl -- ./my_program");
  return [arguments] { return record(*arguments); };
}

}  // namespace apps::tool
