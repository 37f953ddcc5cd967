#include <filesystem>

#include <bsp/core/output_file.hpp>
#include <bsp/cost/import.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace apps::tool {
namespace {

struct MachinesArguments {
  std::string name;
  bool json = false;
};

int list(const MachinesArguments& arguments) {
  if (!arguments.name.empty()) {
    const bsp::Machine machine = bsp::Machine::find(arguments.name);
    print_warnings(machine.warnings);
    print(arguments.json ? machine.to_json() : bsp::report::machine_text(machine));
    return exit_done;
  }
  const std::vector<bsp::Machine> machines = bsp::Machine::bundled();
  print(arguments.json ? bsp::report::machines_json(machines)
                       : bsp::report::machines_text(machines));
  return exit_done;
}

struct ImportArguments {
  std::vector<std::string> files;
  std::string output;
  std::string name;
  std::string source;
  std::int64_t nodes = -1;
  std::int64_t ranks_per_node = -1;
  double memory_bytes = -1;
  bool json = false;
};

/// An option's count, or 0 if it is unset.
int count_or_zero(const char* option, std::int64_t value) {
  if (value > bsp::ImportOptions::largest_count)
    throw WrongUsage(std::string(option) + " is at most " +
                     std::to_string(bsp::ImportOptions::largest_count));
  return static_cast<int>(std::max<std::int64_t>(value, 0));
}

int import_files(const ImportArguments& arguments) {
  std::optional<bsp::OutputFile> output;
  if (!arguments.output.empty()) output.emplace(arguments.output, arguments.files);
  bsp::Machine machine = bsp::import_machine(
      arguments.files,
      {.nodes = count_or_zero("--nodes", arguments.nodes),
       .ranks_per_node = count_or_zero("--ranks-per-node", arguments.ranks_per_node),
       .memory_bytes = std::max(arguments.memory_bytes, 0.0)});
  if (!arguments.name.empty()) {
    machine.name = arguments.name;
  } else if (output && !output->is_standard_output()) {
    machine.name = std::filesystem::path(arguments.output).stem();
  }
  if (!arguments.source.empty()) machine.source = arguments.source;

  print_warnings(machine.warnings);
  if (output) {
    output->write(machine.to_json());
    output->commit();
  }
  if (!output || !output->is_standard_output())
    print(arguments.json ? machine.to_json() : bsp::report::machine_text(machine));
  return exit_done;
}

Action define_import(CommandLine& command) {
  const auto arguments = std::make_shared<ImportArguments>();
  command.texts("FILE", arguments->files,
                "Output of OSU, mpiBench, GPCNeT, STREAM or lscpu, or /proc/meminfo",
                CommandLine::Need::required);
  command.text("-o,--output", arguments->output, "Write the machine file there");
  command.whole("--nodes", arguments->nodes, 1,
                "The nodes of a collective's file whose name does not say, as 16nodes would");
  command.whole("--ranks-per-node", arguments->ranks_per_node, 1,
                "The ranks of a full node (default: its cores)");
  command.bytes("--memory", arguments->memory_bytes, "A node's memory, such as 256GiB");
  command.text("--name", arguments->name, "The machine's name (default: that of its file)");
  command.text("--source", arguments->source, "Where the files are from (default: their names)");
  command.flag("--json", arguments->json, "Print the machine file, not a table");
  return blaming_usage([arguments] { return import_files(*arguments); });
}

}  // namespace

Action define_machines(CommandLine& command) {
  const auto arguments = std::make_shared<MachinesArguments>();
  command.text("MACHINE", arguments->name, "Describe this one, a name or a file");
  command.flag("--json", arguments->json, "Print machine files, as a start for one of your own");
  CommandLine importing =
      command.subcommand("import", "Make a machine file from the output of benchmarks");
  return [arguments, importing, run_import = define_import(importing)] {
    return importing.was_chosen() ? run_import() : list(*arguments);
  };
}

}  // namespace apps::tool
