#include <filesystem>

#include <bsp/core/output_file.hpp>
#include <bsp/cost/import.hpp>
#include <bsp/report/gpu.hpp>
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
  std::string gpu_output;
  std::string gpu;
  std::string name;
  std::string source;
  std::int64_t nodes = -1;
  std::int64_t ranks_per_node = -1;
  std::int64_t gpus_per_node = -1;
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

bsp::Imported read_benchmarks(const ImportArguments& arguments) {
  bsp::ImportOptions options{
      .nodes = count_or_zero("--nodes", arguments.nodes),
      .ranks_per_node = count_or_zero("--ranks-per-node", arguments.ranks_per_node),
      .memory_bytes = std::max(arguments.memory_bytes, 0.0),
      .gpus_per_node = count_or_zero("--gpus-per-node", arguments.gpus_per_node)};
  if (!arguments.gpu.empty()) options.gpu = bsp::Gpu::find(arguments.gpu);
  bsp::Imported imported = bsp::import_benchmarks(arguments.files, options);
  if (options.gpus_per_node > 0 && !imported.machine)
    throw WrongUsage("--gpus-per-node is for a machine, but these files describe only a GPU");
  const bool is_card_unused = !arguments.gpu.empty() && options.gpus_per_node == 0;
  if (!imported.gpu && (is_card_unused || !arguments.gpu_output.empty()))
    throw WrongUsage(
        "--gpu and --gpu-output need the output of BabelStream, bandwidthTest or STREAM for CUDA");
  return imported;
}

/// The files that were named, and those of the folders.
std::vector<std::string> inputs_of(const ImportArguments& arguments) {
  std::vector<std::string> inputs = arguments.files;
  for (const std::string& path : arguments.files) {
    std::error_code is_no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(path, is_no_folder)) {
      // The result of an earlier import may lie among them.
      if (entry.path().extension() != ".json") inputs.push_back(entry.path());
    }
  }
  return inputs;
}

/// Where the GPU file goes; empty if nowhere. `machine_file` is open if a machine is being saved.
std::string gpu_path_of(const ImportArguments& arguments,
                        const std::optional<bsp::OutputFile>& machine_file) {
  namespace fs = std::filesystem;
  const fs::path output(arguments.output);
  if (!arguments.gpu_output.empty()) {
    if (!output.empty() && !machine_file)
      throw WrongUsage("these files describe only a GPU; give either -o or --gpu-output");
    if (output.lexically_normal() == fs::path(arguments.gpu_output).lexically_normal())
      throw WrongUsage("-o and --gpu-output must be different files");
    return arguments.gpu_output;
  }
  if (!machine_file) return output;
  // Nothing belongs beside a pipe or a device.
  if (machine_file->is_standard_output() || fs::is_other(output)) return "";
  return fs::path(output).replace_extension(".gpu.json");
}

/// Opens `path` unless it is empty, and gives a Machine or a Gpu its name and source.
template <class Item>
void prepare(Item& item, const std::string& path, const ImportArguments& arguments,
             std::optional<bsp::OutputFile>& output) {
  if (!path.empty()) output.emplace(path, inputs_of(arguments));
  if (!arguments.name.empty()) {
    item.name = arguments.name;
  } else if (output && !output->is_standard_output()) {
    item.name = std::filesystem::path(path).stem();
  }
  if (!arguments.source.empty()) item.source = arguments.source;
  print_warnings(item.warnings);
}

/// Returns whether that took standard output.
bool save(std::optional<bsp::OutputFile>& output, const std::string& json) {
  if (!output) return false;
  output->write(json);
  output->commit();
  return output->is_standard_output();
}

int import_files(const ImportArguments& arguments) {
  auto [machine, gpu, warnings] = read_benchmarks(arguments);
  print_warnings(warnings);
  std::optional<bsp::OutputFile> machine_file;
  std::optional<bsp::OutputFile> gpu_file;
  if (machine) prepare(*machine, arguments.output, arguments, machine_file);
  const std::string gpu_path = gpu ? gpu_path_of(arguments, machine_file) : "";
  if (gpu) prepare(*gpu, gpu_path, arguments, gpu_file);

  bool has_printed = machine && save(machine_file, machine->to_json());
  has_printed = (gpu && save(gpu_file, gpu->to_json())) || has_printed;
  if (machine && gpu && !gpu_file && (machine_file || arguments.json))
    print_warnings({"the files describe a GPU too; --gpu-output FILE saves it"});
  if (machine && gpu_file && arguments.gpu_output.empty())
    print_warnings({"the files describe a GPU too, which is saved as " + gpu_path});
  if (has_printed) return exit_done;
  if (machine) print(arguments.json ? machine->to_json() : bsp::report::machine_text(*machine));
  if (gpu && !arguments.json) print((machine ? "\n" : "") + bsp::report::gpu_file_text(*gpu));
  if (gpu && arguments.json && !machine) print(gpu->to_json());
  return exit_done;
}

Action define_import(CommandLine& command) {
  const auto arguments = std::make_shared<ImportArguments>();
  command.texts("FILE", arguments->files,
                "Output of OSU, mpiBench, GPCNeT, STREAM, BabelStream, bandwidthTest or lscpu; "
                "/proc/meminfo; or a folder of them",
                CommandLine::Need::required);
  command.text("-o,--output FILE", arguments->output,
               "Write the machine file there, or the GPU file if the files describe only a GPU");
  command.text("--gpu-output FILE", arguments->gpu_output,
               "Write the GPU file there (default beside a machine file X.json: X.gpu.json)");
  command.text(
      "--gpu CARD", arguments->gpu,
      "The card that supplies the figures that the benchmarks lack (default: the one they name)");
  command.whole("--nodes", arguments->nodes, 1,
                "The nodes on which a collective benchmark ran, if its file's name does not say");
  command.whole("--ranks-per-node", arguments->ranks_per_node, 1,
                "The ranks of a full node (default: its cores)");
  command.whole("--gpus-per-node", arguments->gpus_per_node, 1,
                "The GPUs in each node. With it, a bundled --gpu becomes the machine's card");
  command.bytes("--memory", arguments->memory_bytes,
                "A node's memory, such as 256GiB; the GPU's if the files describe only a GPU");
  command.text("--name NAME", arguments->name, "The result's name (default: that of its file)");
  command.text("--source TEXT", arguments->source,
               "A note on where the files come from (default: their names)");
  command.flag("--json", arguments->json, "Print the machine or GPU file, in place of a table");
  command.example("Make a machine file from a folder of benchmark output",
                  "bsp machines import benchmarks --memory 256GiB -o imported.json");
  return blaming_usage([arguments] { return import_files(*arguments); });
}

}  // namespace

Action define_machines(CommandLine& command) {
  const auto arguments = std::make_shared<MachinesArguments>();
  command.text("MACHINE", arguments->name,
               "The bundled machine or machine file to describe (default: list the bundled ones)");
  command.flag("--json", arguments->json, "Print machine files, as a start for one of your own");
  command.example("List the bundled machines", "bsp machines");
  command.example("Copy one, to edit it", "bsp machines google-h3 --json >mine.json");
  CommandLine importing = command.subcommand(
      "import", "Make a machine file or a GPU file from the output of benchmarks");
  return [arguments, importing, run_import = define_import(importing)] {
    return importing.was_chosen() ? run_import() : list(*arguments);
  };
}

}  // namespace apps::tool
