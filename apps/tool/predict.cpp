#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/values.hpp"

namespace apps::tool {
namespace {

struct Arguments {
  std::string file;
  std::string cost;
  std::string machine;
  std::string model;
  std::vector<std::string> assignments;
  std::string ranks;
  std::string nodes;
  std::int64_t ranks_per_node = -1;
  std::string r;
  std::string g;
  std::string l;
  bool explain = false;
  bool json = false;

  [[nodiscard]] bool overrides_machine() const { return !(r + g + l).empty(); }
};

bsp::Machine choose_machine(const Arguments& arguments, int p) {
  bsp::Machine machine;
  if (!arguments.machine.empty()) {
    machine = bsp::Machine::find(arguments.machine);
  } else if (arguments.r.empty() || arguments.g.empty() || arguments.l.empty()) {
    throw WrongUsage(
        "predict needs --machine, with a file from bsp probe or a name from bsp machines; or all "
        "of --r, --g and --l");
  }
  if (!arguments.overrides_machine()) return machine;
  machine = machine.at(p);
  machine.by_ranks.clear();
  const auto replace = [](const char* flag, const std::string& text, double& value, auto parse) {
    try {
      if (!text.empty()) value = parse(text);
    } catch (const bsp::UsageError& error) {
      throw WrongUsage(fmt::format("{}: {}", flag, error.what()));
    }
  };
  const auto parse_time = [&](const std::string& text) { return bsp::parse_time(text, machine.r); };
  replace("--r", arguments.r, machine.r, bsp::parse_rate);
  replace("--g", arguments.g, machine.g, parse_time);
  replace("--l", arguments.l, machine.l, parse_time);
  if (!arguments.g.empty() && !arguments.l.empty()) machine.p = 0;
  return machine;
}

bsp::PredictOptions choose_options(const Arguments& arguments) {
  if (arguments.model == "refined" && (arguments.overrides_machine() || !arguments.cost.empty()))
    throw WrongUsage(
        "--r, --g, --l and --cost belong to the classic model, not to the refined one");
  bsp::PredictOptions options{.ranks_per_node = static_cast<int>(
                                  std::clamp<std::int64_t>(arguments.ranks_per_node, 0, 1 << 24))};
  if (arguments.model == "refined") options.model = bsp::CostModel::refined;
  if (arguments.model == "classic" || arguments.overrides_machine())
    options.model = bsp::CostModel::classic;
  return options;
}

void print_one(const bsp::Prediction& prediction, const Arguments& arguments) {
  print_warnings(prediction.warnings);
  if (arguments.json) {
    print(bsp::report::prediction_json(prediction));
    if (arguments.explain) fmt::print(stderr, "{}", bsp::report::explanation_text(prediction));
  } else {
    print(bsp::report::prediction_text(prediction));
    if (arguments.explain) print("\n" + bsp::report::explanation_text(prediction));
  }
}

bsp::Variables choose_parameters(const Arguments& arguments) {
  bsp::Variables parameters;
  for (const Assignment& assignment : parse_assignments(arguments.assignments)) {
    if (assignment.values.size() > 1)
      throw WrongUsage("--set " + assignment.name + ": predict takes one value");
    parameters[assignment.name] = assignment.values[0];
  }
  return parameters;
}

std::vector<int> choose_rank_counts(const Arguments& arguments, int ranks_per_node) {
  if (arguments.ranks.empty() == arguments.nodes.empty())
    throw WrongUsage("a model or a formula needs either --ranks or --nodes, as in --ranks 1..4096");
  if (arguments.nodes.empty()) return parse_counts("--ranks", arguments.ranks);
  std::vector<int> counts = parse_counts("--nodes", arguments.nodes);
  if (counts.back() > std::numeric_limits<int>::max() / ranks_per_node)
    throw WrongUsage("--nodes: that would be more than 2^31 ranks");
  for (int& count : counts) count *= ranks_per_node;
  return counts;
}

void predict_from_formulas(const Arguments& arguments) {
  const bsp::PredictOptions options = choose_options(arguments);
  const bsp::Machine machine = choose_machine(arguments, 1);
  int ranks_per_node = options.ranks_per_node;
  if (ranks_per_node == 0) ranks_per_node = machine.node ? machine.node->ranks : 1;
  const std::vector<int> counts = choose_rank_counts(arguments, ranks_per_node);
  const bsp::Variables parameters = choose_parameters(arguments);
  const bsp::Model model = arguments.cost.empty() ? bsp::Model::load(arguments.file) : bsp::Model{};
  print_warnings(model.warnings);

  std::vector<bsp::Prediction> predictions;
  for (const int p : counts) {
    const bsp::Machine own = arguments.overrides_machine() ? choose_machine(arguments, p) : machine;
    predictions.push_back(arguments.cost.empty()
                              ? bsp::predict(model, own, p, parameters, options)
                              : bsp::predict(bsp::Formula(arguments.cost), own, p, parameters));
  }
  if (counts.size() == 1) {
    print_one(predictions[0], arguments);
    return;
  }
  if (arguments.explain) throw WrongUsage("--explain is for one number of ranks");
  const bsp::Scaling scaling =
      compare_rank_counts(std::move(predictions), ranks_per_node, model.is_weak_scaling);
  print_warnings(scaling.warnings);
  print(arguments.json ? bsp::report::scaling_json(scaling) : bsp::report::scaling_text(scaling));
}

/// A formula can be tried without a machine of one's own.
void default_to_example_machine(Arguments& arguments) {
  const bool has_all = !arguments.r.empty() && !arguments.g.empty() && !arguments.l.empty();
  if (arguments.cost.empty() || !arguments.machine.empty() || has_all) return;
  arguments.machine = "infiniband-200g";
  print_warnings({"with no --machine, what --r, --g and --l leave open is from the illustrative " +
                  arguments.machine});
}

int predict(const Arguments& arguments) {
  if (arguments.file.empty() == arguments.cost.empty())
    throw WrongUsage("predict needs either a ledger, a model or --cost; --help has the options");
  if (arguments.file.empty() || bsp::Model::is_model_file(arguments.file)) {
    predict_from_formulas(arguments);
    return exit_done;
  }
  if (!arguments.assignments.empty() || !(arguments.ranks + arguments.nodes).empty()) {
    std::ignore = bsp::Ledger::scan_records(arguments.file);
    throw WrongUsage(
        "a ledger is of one run; --set, --ranks and --nodes need a model from bsp fit");
  }
  const bsp::PredictOptions options = choose_options(arguments);
  bsp::Machine machine = choose_machine(arguments, 1);
  // One of a table's g and l may be left to it, and that depends on the ledger's p.
  if (arguments.overrides_machine() && !arguments.machine.empty() &&
      !bsp::Machine::find(arguments.machine).by_ranks.empty())
    machine = choose_machine(arguments, bsp::Ledger::scan_records(arguments.file).p);
  print_one(bsp::predict_file(arguments.file, machine, options), arguments);
  return exit_done;
}

}  // namespace

Action define_predict(CommandLine& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.text("FILE", arguments->file, "A ledger, or a model from bsp fit");
  command.text("--cost", arguments->cost, "Instead, seconds as a formula: '2*n/p/r + (p-1)*g + l'");
  command.text("-m,--machine", arguments->machine, "A machine file, or a name from bsp machines");
  command.choice("--model", arguments->model, {"classic", "refined"},
                 "The cost model (default: refined, if the machine allows)");
  command.whole("--ranks-per-node", arguments->ranks_per_node, 1,
                "Default: as the machine was probed");
  command.texts("--set", arguments->assignments,
                "A parameter of the formulas: n=1e9; may be repeated");
  command.text("--ranks", arguments->ranks,
               "For formulas: 64, or 4,16,64, or 1..4096 in doublings");
  command.text("--nodes", arguments->nodes, "Likewise, in full nodes");
  command.text("--r", arguments->r, "Flop/s per rank: 2e9, 3Gflop/s");
  command.text("--g", arguments->g, "Time per word: 2e-9, 2ns, 3.3flops");
  command.text("--l", arguments->l, "Time per barrier: 1e-6, 1.5us, 219flops");
  command.flag("--explain", arguments->explain, "Write out the sums");
  command.flag("--json", arguments->json, "Print JSON");
  return [arguments] {
    default_to_example_machine(*arguments);
    try {
      return predict(*arguments);
    } catch (const bsp::UsageError& error) {
      throw WrongUsage(error.what());
    }
  };
}

}  // namespace apps::tool
