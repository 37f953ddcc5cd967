#include <nlohmann/json.hpp>

#include <bsp/report/export.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"
#include "tool/rehearsal/provenance.hpp"
#include "tool/target.hpp"

namespace apps::tool {
namespace {

struct ExportArguments {
  std::vector<std::string> ledgers;
  std::string format;
  std::string output;
  Target target;
  bool json = false;
};

bsp::report::Warnings write(const ExportArguments& arguments, const std::vector<std::string>& paths,
                            bsp::OutputFile& output) {
  if (arguments.format == "csv") return bsp::report::export_csv(paths, output);
  if (arguments.format == "extrap") return bsp::report::export_extrap(paths, output);
  return bsp::report::export_perfetto(paths, arguments.target.load_one(),
                                      arguments.target.options(), output);
}

int export_ledgers(const ExportArguments& arguments) {
  const std::vector<std::string> paths = expand_folders(arguments.ledgers);
  bsp::OutputFile output(arguments.output, inputs_of(paths, arguments.target));
  warn_of_later_runs(paths);
  if (arguments.format == "extrap") require_one_command(paths);
  const bsp::report::Warnings warnings = write(arguments, paths, output);
  output.commit();
  print_warnings(warnings);
  if (arguments.json) {
    using Json = nlohmann::ordered_json;
    const Json result{{"format", arguments.format},
                      {"output", arguments.output},
                      {"ledgers", paths},
                      {"warnings", warnings}};
    print(result.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  }
  return exit_done;
}

}  // namespace

Action define_export(CommandLine& command) {
  const auto arguments = std::make_shared<ExportArguments>();
  constexpr auto required = CommandLine::Need::required;
  command.texts("LEDGER", arguments->ledgers, "Ledgers, or their folder", required);
  command.choice("--format FORMAT", arguments->format, {"perfetto", "csv", "extrap"},
                 "The format to write", required);
  command.text("-o,--output FILE", arguments->output, "The file to write", required);
  arguments->target.define(
      command, "For perfetto: the machine whose predicted times lay out a rehearsed run");
  command.flag("--json", arguments->json, "Say what was written, as JSON");
  command.example("Write a timeline for Perfetto",
                  "bsp export run.jsonl --format perfetto -o trace.json");
  return blaming_usage([arguments] { return export_ledgers(*arguments); });
}

}  // namespace apps::tool
