#include "tool/target.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "tool/values.hpp"

namespace apps::tool {
namespace {

void override_figures(bsp::Machine& machine, const Target& target) {
  const auto replace = [](const char* flag, const std::string& text, double& value, auto parse) {
    try {
      if (!text.empty()) value = parse(text);
    } catch (const bsp::UsageError& error) {
      throw WrongUsage(fmt::format("{}: {}", flag, error.what()));
    }
  };
  replace("--r", target.r, machine.r, bsp::parse_rate);
  const auto parse_time = [&](const std::string& text) { return bsp::parse_time(text, machine.r); };
  const auto replace_times = [&](auto& figures) {
    replace("--g", target.g, figures.g, parse_time);
    replace("--l", target.l, figures.l, parse_time);
  };
  replace_times(machine);
  for (bsp::Machine::Scale& scale : machine.by_ranks) replace_times(scale);
  if (target.g.empty() || target.l.empty()) return;
  machine.p = 0;
  machine.by_ranks.clear();
}

}  // namespace

void Target::define(CommandLine& command, const std::string& machine_help) {
  command.texts("-m,--machine MACHINE", machines, machine_help);
  command.choice("--model MODEL", model, {"classic", "refined"},
                 "The cost model; by default refined, if the machine has its figures");
  command.whole("--ranks-per-node", ranks_per_node, 1,
                "The ranks on each node (default: as the machine was probed, or one for each GPU)");
  command.whole("--threads", threads, 1,
                "The threads of each rank, in the refined model (default: as recorded)");
  command.text("--r RATE", r, "The classic model's flop rate of a rank: 2e9, 3Gflop/s");
  command.text("--g TIME", g,
               "The classic model's time to send a word of 8 bytes: 2e-9, 2ns, 3.3flops");
  command.text("--l TIME", l, "The classic model's time of a barrier: 1e-6, 1.5us, 219flops");
  command.text("--gpu CARD", gpu, "The GPU: a GPU file, or a name that bsp gpu lists");
  command.whole(
      "--gpus-per-node", gpus_per_node, 1,
      fmt::format(
          "The GPUs in each node (default: the machine's, or else one for each of {} ranks)",
          bsp::PredictOptions::default_gpus_per_node));
  command.choice("--gpu-transfer WAY", gpu_transfer, {"staged", "direct"},
                 "Whether ghost cells pass through the host's memory, or go straight between GPUs");
}

std::vector<bsp::Machine> Target::load() const {
  std::vector<bsp::Machine> loaded;
  loaded.reserve(machines.size() + 1);
  for (const std::string& name : machines) loaded.push_back(bsp::Machine::find(name));
  if (loaded.empty())
    loaded.push_back(names_a_machine() ? bsp::Machine{} : bsp::Machine::find(example_machine));
  for (bsp::Machine& machine : loaded) override_figures(machine, *this);
  return loaded;
}

bsp::Machine Target::load_one() const {
  if (machines.size() > 1) throw WrongUsage("only bsp report takes --machine more than once");
  return load()[0];
}

bsp::PredictOptions Target::options() const {
  if (model == "refined" && overrides_machine())
    throw WrongUsage("--r, --g and --l belong to the classic model, not to the refined one");
  if (threads > 0 && (model == "classic" || overrides_machine()))
    throw WrongUsage(
        "--threads belongs to the refined model; in the classic one, give a rank's rate with all "
        "its threads as --r");
  bsp::PredictOptions chosen{
      .ranks_per_node = static_cast<int>(std::clamp<std::int64_t>(ranks_per_node, 0, 1 << 24)),
      .threads = static_cast<int>(std::clamp<std::int64_t>(threads, 0, 1 << 16)),
      .gpus_per_node = static_cast<int>(std::clamp<std::int64_t>(gpus_per_node, 0, 1 << 24))};
  if (model == "refined") chosen.model = bsp::CostModel::refined;
  if (model == "classic" || overrides_machine()) chosen.model = bsp::CostModel::classic;
  if (!gpu.empty()) chosen.gpu = bsp::Gpu::find(gpu);
  if (gpu_transfer == "staged") chosen.gpu_transfer = bsp::GpuTransfer::staged;
  if (gpu_transfer == "direct") chosen.gpu_transfer = bsp::GpuTransfer::direct;
  return chosen;
}

void Sizes::define(CommandLine& command) {
  command.texts("--set NAME=VALUE", assignments,
                "The value of a program's parameter at which to predict: n=1e9; may be repeated");
  command.text("--ranks COUNTS", ranks,
               "The rank counts at which to predict: 64, or 4,16,64, or 1..4096 in doublings");
  command.text("--nodes COUNTS", nodes, "As --ranks, but counted in full nodes");
}

bsp::Variables Sizes::parameters() const {
  bsp::Variables values;
  for (const Assignment& assignment : parse_assignments(assignments)) {
    if (assignment.values.size() > 1)
      throw WrongUsage("--set " + assignment.name + ": a prediction takes one value");
    values[assignment.name] = assignment.values[0];
  }
  return values;
}

std::vector<int> Sizes::rank_counts(int ranks_per_node) const {
  if (!ranks.empty() && !nodes.empty())
    throw WrongUsage("give either --ranks or --nodes, not both");
  if (nodes.empty()) return ranks.empty() ? std::vector<int>() : parse_counts("--ranks", ranks);
  std::vector<int> counts = parse_counts("--nodes", nodes);
  if (counts.back() > std::numeric_limits<int>::max() / ranks_per_node)
    throw WrongUsage("--nodes: that would be more than 2^31 ranks");
  for (int& count : counts) count *= ranks_per_node;
  return counts;
}

}  // namespace apps::tool
