#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bsp/report/job_plan.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"
#include "tool/target.hpp"

namespace apps::tool {
namespace {

struct PredictArguments {
  std::vector<std::string> inputs;
  std::string cost;
  Target target;
  Sizes sizes;
  double node_mtbf_seconds = -1;
  double disk_bandwidth = -1;
  bool sbatch = false;
  bool explain = false;
  bool json = false;

  [[nodiscard]] bsp::report::Facility facility() const {
    return {std::max(node_mtbf_seconds, 0.0), std::max(disk_bandwidth, 0.0)};
  }
};

/// With --cost or --gpu no machine is required: the example machine is used, with a warning.
bsp::Machine choose_machine(const PredictArguments& arguments) {
  if (!arguments.target.names_a_machine()) {
    if (arguments.cost.empty() && arguments.target.gpu.empty()) {
      throw WrongUsage(
          "predict needs --machine, with a file from bsp probe or a name from bsp machines; or all "
          "of --r, --g and --l");
    }
    print_warnings({fmt::format(
        "with no --machine, what --r, --g and --l leave open is from the illustrative {}",
        example_machine)});
  }
  return arguments.target.load_one();
}

/// Prints a prediction's text or JSON, with any advice on the checkpoints of the `chosen` row.
void print_with_advice(const std::string& answer, const bsp::ScalingRow* chosen,
                       const PredictArguments& arguments) {
  if (arguments.node_mtbf_seconds < 0) return print(answer);
  if (!arguments.json)
    return print(answer + bsp::report::checkpoint_advice_text(chosen, arguments.facility()));
  auto object = nlohmann::ordered_json::parse(answer);
  object["checkpoints"] = nlohmann::ordered_json::parse(
      bsp::report::checkpoint_advice_json(chosen, arguments.facility()));
  print(object.dump(2) + "\n");
}

void warn_of_disk(const bsp::Prediction& prediction, const PredictArguments& arguments) {
  if (arguments.disk_bandwidth > 0 || !bsp::has_saves(prediction)) return;
  print_warnings(
      {"checkpoints are priced as if each rank wrote as fast as in the recording, which a "
       "shared file system may not allow; give --disk-bandwidth with --sbatch or --node-mtbf"});
}

void print_header(const bsp::Scaling& scaling, const PredictArguments& arguments) {
  const std::optional<std::size_t> chosen = scaling.rows.size() == 1 ? 0 : scaling.recommended;
  if (!chosen) {
    fmt::print(stderr, "{}", bsp::report::scaling_text(scaling));
    throw bsp::Error("no count is recommended, so there is no header; the table says why");
  }
  print(bsp::report::sbatch_header(scaling.rows[*chosen], scaling.ranks_per_node,
                                   arguments.facility()));
}

void print_one(const bsp::Prediction& prediction, int ranks_per_node,
               const PredictArguments& arguments) {
  print_warnings(prediction.warnings);
  warn_of_disk(prediction, arguments);
  const bsp::Scaling alone = bsp::compare_rank_counts({prediction}, ranks_per_node, false);
  if (arguments.sbatch) return print_header(alone, arguments);
  print_with_advice(arguments.json ? bsp::report::prediction_json(prediction)
                                   : bsp::report::prediction_text(prediction),
                    alone.rows.data(), arguments);
  if (!arguments.explain) return;
  const std::string explanation = bsp::report::explanation_text(prediction);
  arguments.json ? fmt::print(stderr, "{}", explanation) : print("\n" + explanation);
}

void print_several(const bsp::Scaling& scaling, const PredictArguments& arguments) {
  print_warnings(scaling.warnings);
  warn_of_disk(scaling.rows[0].prediction, arguments);
  if (arguments.sbatch) return print_header(scaling, arguments);
  const std::optional<std::size_t> chosen =
      scaling.recommended ? scaling.recommended : scaling.efficient;
  print_with_advice(
      arguments.json ? bsp::report::scaling_json(scaling) : bsp::report::scaling_text(scaling),
      chosen ? &scaling.rows[*chosen] : nullptr, arguments);
}

bsp::Model model_of(const std::vector<std::string>& inputs) {
  const std::vector<std::string> paths = expand_folders(inputs);
  if (paths.size() == 1 && bsp::Model::is_model_file(paths[0])) return bsp::Model::load(paths[0]);
  return fit_ledgers(paths);
}

void predict_from_formulas(const PredictArguments& arguments) {
  const bsp::PredictOptions options = arguments.target.options();
  if (options.describes_gpus() && !arguments.cost.empty())
    throw WrongUsage(
        "--gpu, --gpus-per-node and --gpu-transfer need ledgers or a model; a formula has no GPU "
        "work");
  if (options.model == bsp::CostModel::refined && !arguments.cost.empty())
    throw WrongUsage("--cost belongs to the classic model, not to the refined one");
  const bsp::Machine machine = choose_machine(arguments);
  // Wrong usage is told before the fit, which may take long.
  if (arguments.sizes.rank_counts(1).empty())
    throw WrongUsage(
        "a folder of ledgers, a model or a formula needs either --ranks or --nodes, as in --ranks "
        "1..4096");
  const bsp::Variables parameters = arguments.sizes.parameters();
  const bsp::Model model = arguments.cost.empty() ? model_of(arguments.inputs) : bsp::Model{};
  print_warnings(model.warnings);
  const int ranks_per_node = options.ranks_per_node_of(machine, model.has_gpu_work());
  const std::vector<int> counts = arguments.sizes.rank_counts(ranks_per_node);

  std::vector<bsp::Prediction> predictions;
  predictions.reserve(counts.size());
  for (const int p : counts) {
    predictions.push_back(arguments.cost.empty()
                              ? bsp::predict(model, machine, p, parameters, options)
                              : bsp::predict(bsp::Formula(arguments.cost), machine, p, parameters));
  }
  if (counts.size() == 1) {
    print_one(predictions[0], ranks_per_node, arguments);
    return;
  }
  if (arguments.explain) throw WrongUsage("--explain is for one number of ranks");
  print_several(compare_rank_counts(std::move(predictions), ranks_per_node, model.is_weak_scaling),
                arguments);
}

int predict(const PredictArguments& arguments) {
  const std::vector<std::string>& inputs = arguments.inputs;
  if (inputs.empty() == arguments.cost.empty())
    throw WrongUsage("predict needs either ledgers, a model or --cost; --help has the options");
  if (arguments.sbatch && (arguments.json || arguments.explain))
    throw WrongUsage("--sbatch prints a script, so it goes with neither --json nor --explain");
  if (arguments.disk_bandwidth > 0 && arguments.node_mtbf_seconds < 0 && !arguments.sbatch)
    throw WrongUsage("--disk-bandwidth is for --node-mtbf and --sbatch");
  std::error_code ignored;
  if (inputs.size() != 1 || std::filesystem::is_directory(inputs[0], ignored) ||
      bsp::Model::is_model_file(inputs[0])) {
    predict_from_formulas(arguments);
    return exit_done;
  }
  if (arguments.sizes.is_given()) {
    std::ignore = bsp::Ledger::scan_records(inputs[0]);
    throw WrongUsage(
        "a ledger is of one run; --set, --ranks and --nodes need a folder of several, or a model "
        "from bsp fit");
  }
  const bsp::PredictOptions options = arguments.target.options();
  const bsp::Machine machine = choose_machine(arguments);
  const bsp::Prediction prediction = bsp::predict_file(inputs[0], machine, options);
  print_one(prediction, options.ranks_per_node_of(machine, prediction.has_gpu_work()), arguments);
  return exit_done;
}

}  // namespace

Action define_predict(CommandLine& command) {
  const auto arguments = std::make_shared<PredictArguments>();
  command.texts(
      "FILE", arguments->inputs,
      "One ledger; or several ledgers of a program, or their folder; or a model from bsp fit");
  command.text("--cost FORMULA", arguments->cost,
               "Predict a formula for the seconds, in place of files: '2*n/p/r + (p-1)*g + l'");
  arguments->target.define(command,
                           "The target: a machine file, or a name that bsp machines lists");
  arguments->sizes.define(command);
  command.seconds(
      "--node-mtbf", arguments->node_mtbf_seconds,
      "Advise a checkpoint interval for this mean time between failures of a node: 5y, 1000h");
  command.bandwidth("--disk-bandwidth", arguments->disk_bandwidth,
                    "The rate at which the whole job can write checkpoints: 10GB/s");
  command.flag("--sbatch", arguments->sbatch,
               "Print the header of a Slurm script for the recommended count");
  command.flag("--explain", arguments->explain, "Show the arithmetic behind the prediction");
  command.flag("--json", arguments->json, "Print the result as JSON");
  command.example("Predict one recorded run on a bundled cluster",
                  "bsp predict run.jsonl --machine google-h3");
  command.example("Find how many nodes a large problem needs, from a folder of small runs",
                  "bsp predict ledgers --machine google-h3 --set n=1e5 --nodes 1..256");
  return blaming_usage([arguments] { return predict(*arguments); });
}

}  // namespace apps::tool
