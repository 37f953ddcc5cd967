#include <cstdlib>
#include <tuple>

#include <unistd.h>

#include <bsp/core/output_file.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"
#include "tool/rehearsal/provenance.hpp"
#include "tool/target.hpp"

// bsp show and bsp report: the same study, in a terminal and on a page.

namespace apps::tool {
namespace {

struct StudyArguments {
  std::vector<std::string> inputs;
  Target target;
  Sizes sizes;
  std::string output;
  bool json = false;
};

std::shared_ptr<StudyArguments> define_study(CommandLine& command,
                                             const std::string& machine_help) {
  auto arguments = std::make_shared<StudyArguments>();
  command.texts("LEDGER", arguments->inputs,
                "Ledgers of one program, their folder, or a model from bsp fit",
                CommandLine::Need::required);
  arguments->target.define(command, machine_help);
  arguments->sizes.define(command);
  command.flag("--json", arguments->json, "Print the result as JSON");
  return arguments;
}

bsp::Study make_study(const StudyArguments& arguments, std::vector<bsp::Machine> machines) {
  const Target& target = arguments.target;
  bsp::StudyRequest request{
      .parameters = arguments.sizes.parameters(),
      .machines = std::move(machines),
      .are_machines_assumed = !target.names_a_machine() && !target.overrides_machine(),
      .options = target.options()};
  // Wrong usage is told before the fit, which may take long.
  std::ignore = arguments.sizes.rank_counts(1);
  for (const std::string& path : expand_folders(arguments.inputs)) {
    if (!bsp::Model::is_model_file(path)) {
      request.ledger_paths.push_back(path);
    } else if (std::exchange(request.model, bsp::Model::load(path))) {
      throw WrongUsage("give at most one model; " + path + " is a second");
    }
  }
  warn_of_later_runs(request.ledger_paths);
  require_one_command(request.ledger_paths);
  if (arguments.sizes.is_given() && !request.model)
    request.model = bsp::fit_model(request.ledger_paths);
  request.rank_counts = arguments.sizes.rank_counts(request.options.ranks_per_node_of(
      request.machines[0], request.model && request.model->has_gpu_work()));
  bsp::Study study = bsp::Study::of(request);
  print_warnings(study.warnings);
  if (!study.are_machines_assumed) {
    for (const bsp::RunPrediction& on_machine : study.runs[study.focus].on_machines)
      print_warnings(on_machine.prediction.warnings);
  }
  return study;
}

bool wants_colour() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

int show(const StudyArguments& arguments) {
  const bsp::Study study = make_study(arguments, {arguments.target.load_one()});
  print(arguments.json ? bsp::report::study_json(study)
                       : bsp::report::study_text(study, wants_colour()));
  return exit_done;
}

int report(const StudyArguments& arguments) {
  bsp::OutputFile output(arguments.output,
                         inputs_of(expand_folders(arguments.inputs), arguments.target));
  const bsp::Study study = make_study(arguments, arguments.target.load());
  output.write(bsp::report::page_html(study));
  output.commit();
  if (arguments.json) {
    print(bsp::report::study_json(study));
  } else if (!output.is_standard_output()) {
    print(bsp::report::answer_text(study, wants_colour()) + "Wrote " + arguments.output + "\n");
  }
  return exit_done;
}

}  // namespace

Action define_show(CommandLine& command) {
  const auto arguments =
      define_study(command, "Predict on this machine: a file, or a name that bsp machines lists");
  command.example("Show where the time of a run went", "bsp show run.jsonl");
  command.example("Show where it would go on a bundled cluster",
                  "bsp show run.jsonl --machine google-h3");
  return blaming_usage([arguments] { return show(*arguments); });
}

Action define_report(CommandLine& command) {
  const auto arguments =
      define_study(command, "A machine file, or a name that bsp machines lists; may be repeated");
  command.text("-o,--output FILE", arguments->output, "The HTML file to write",
               CommandLine::Need::required);
  command.example(
      "Report on a folder of runs, and on how many nodes a large problem needs",
      "bsp report ledgers --machine google-h3 --set n=1e5 --nodes 1..256 -o report.html");
  return blaming_usage([arguments] { return report(*arguments); });
}

}  // namespace apps::tool
