#include <optional>

#include <fmt/format.h>

#include <bsp/core/output_file.hpp>
#include <bsp/gpu/probe.hpp>
#include <bsp/probe/probe.hpp>
#include <bsp/report/gpu.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace apps::tool {
namespace {

struct ProbeArguments {
  std::string output;
  std::string name;
  bsp::ProbeOptions options;
  std::int64_t max_words = static_cast<std::int64_t>(options.max_words);
  bool gpu = false;
  bool json = false;
};

/// A progress bar that only appends, so that it works in a terminal, in a log and through mpirun.
class ProgressLine {
 public:
  void operator()(double fraction) {
    if (dots_ == 0) fmt::print(stderr, "Measuring ");
    for (; dots_ < fraction * width; ++dots_) fmt::print(stderr, ".");
    if (fraction >= 1) fmt::print(stderr, " done\n");
  }

 private:
  static constexpr int width = 30;
  int dots_ = 0;
};

/// Writes the file and prints the result, so that the measurement is not lost if one of the two
/// fails.
void deliver(std::optional<bsp::OutputFile>& output, const std::string& json,
             const std::string& printed) {
  try {
    if (output) {
      output->write(json);
      output->commit();
    }
  } catch (const bsp::FileError&) {
    print(printed);
    throw;
  }
  if (!output || !output->is_standard_output()) print(printed);
}

void measure(bsp::World& world, ProbeArguments arguments) {
  std::optional<bsp::OutputFile> output;
  refuse_file_errors(world, [&] {
    if (world.rank() == 0 && !arguments.output.empty()) output.emplace(arguments.output);
  });
  arguments.options.max_words = arguments.max_words;
  arguments.options.on_progress = ProgressLine();
  bsp::Machine machine = bsp::probe(world, arguments.options);
  if (!arguments.name.empty()) machine.name = arguments.name;

  refuse_file_errors(world, [&] {
    if (world.rank() != 0) return;
    deliver(output, machine.to_json(),
            arguments.json ? machine.to_json() : bsp::report::machine_text(machine));
    if (world.size() == 1) {
      fmt::print(stderr, "bsp: warning: one rank cannot measure g; use mpirun -np 2 or more\n");
    }
  });
}

int measure_gpu(const ProbeArguments& arguments) {
  std::optional<bsp::OutputFile> output;
  if (!arguments.output.empty()) output.emplace(arguments.output);
  bsp::Gpu gpu = bsp::gpu::probe();
  if (!arguments.name.empty()) gpu.name = arguments.name;
  deliver(output, gpu.to_json(), arguments.json ? gpu.to_json() : bsp::report::gpu_text(gpu));
  return exit_done;
}

int probe(const ProbeArguments& arguments) {
  if (arguments.gpu) return measure_gpu(arguments);
  // Recording would slow the supersteps that are being timed.
  bsp::Environment environment({.ledger = ""});
  return run_block(environment, "bsp", [&](bsp::World& world) { measure(world, arguments); });
}

}  // namespace

Action define_probe(CommandLine& command) {
  const auto arguments = std::make_shared<ProbeArguments>();
  command.text("-o,--output FILE", arguments->output,
               "Write the machine file, or with --gpu the GPU file");
  command.text("--name NAME", arguments->name,
               "The name in that file (default: rank 0's host name, or the GPU's name)");
  command.seconds("--seconds", arguments->options.seconds, "The time to spend on measuring");
  command.whole("--max-words", arguments->max_words, 16,
                "The most words of 8 bytes that a rank sends in a timed superstep");
  command.flag("--scattered", arguments->options.scattered,
               "Measure g with a put for each word, not with one block for each partner");
  command.flag("--gpu", arguments->gpu, "Measure the first GPU, not the cluster; needs no mpirun");
  command.flag("--json", arguments->json, "Print the file, in place of a table");
  command.example("Measure a cluster on two nodes of 64 cores",
                  "mpirun -np 128 bsp probe -o cluster.json");
  command.example("Measure a GPU", "bsp probe --gpu -o card.json");
  return [arguments] { return probe(*arguments); };
}

}  // namespace apps::tool
