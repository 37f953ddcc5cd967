#include <algorithm>
#include <filesystem>
#include <optional>

#include <bsp/core/output_file.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::vector<std::string> ledgers;
  std::string output;
  bool json = false;
};

/// A folder stands for the ledgers in it.
std::vector<std::string> ledger_paths(const std::vector<std::string>& given) {
  std::vector<std::string> paths;
  for (const std::string& path : given) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      paths.push_back(path);
      continue;
    }
    for (const auto& file : fs::directory_iterator(path)) {
      if (file.path().extension() == ".jsonl") paths.push_back(file.path());
    }
  }
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

int fit(const Arguments& arguments) {
  const std::vector<std::string> paths = ledger_paths(arguments.ledgers);
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (fs::equivalent(path, arguments.output, ignored))
      throw WrongUsage("-o would replace the ledger " + path);
  }
  std::optional<bsp::OutputFile> output;
  if (!arguments.output.empty()) output.emplace(arguments.output);
  const bsp::Model model = bsp::fit_model(paths);
  print_warnings(model.warnings);
  if (output) {
    output->write(model.to_json());
    output->commit();
  }
  print(arguments.json ? model.to_json() : bsp::report::model_text(model));
  return exit_done;
}

}  // namespace

Action define_fit(CommandLine& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.texts("LEDGER", arguments->ledgers, "Ledgers of one program, or their folder",
                CommandLine::Need::required);
  command.text("-o,--output", arguments->output, "Write the model there");
  command.flag("--json", arguments->json, "Print the model file, not the formulas");
  return [arguments] { return fit(*arguments); };
}

}  // namespace apps::tool
