#include <optional>

#include <bsp/core/output_file.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"

namespace apps::tool {
namespace {

struct FitArguments {
  std::vector<std::string> ledgers;
  std::string output;
  bool json = false;
};

int fit(const FitArguments& arguments) {
  const std::vector<std::string> paths = expand_folders(arguments.ledgers);
  std::optional<bsp::OutputFile> output;
  if (!arguments.output.empty()) output.emplace(arguments.output, paths);
  const bsp::Model model = fit_ledgers(paths);
  print_warnings(model.warnings);
  if (output) {
    output->write(model.to_json());
    output->commit();
    if (output->is_standard_output()) return exit_done;
  }
  print(arguments.json ? model.to_json() : bsp::report::model_text(model));
  return exit_done;
}

}  // namespace

Action define_fit(CommandLine& command) {
  const auto arguments = std::make_shared<FitArguments>();
  command.texts("LEDGER", arguments->ledgers, "Ledgers of one program, or their folder",
                CommandLine::Need::required);
  command.text("-o,--output FILE", arguments->output, "Save the laws as a model file");
  command.flag("--json", arguments->json, "Print the model file, in place of the table of laws");
  command.example("Print the laws of a folder of runs, and save them",
                  "bsp fit ledgers -o model.json");
  return [arguments] { return fit(*arguments); };
}

}  // namespace apps::tool
