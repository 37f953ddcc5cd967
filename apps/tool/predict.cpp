#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace apps::tool {
namespace {

struct Arguments {
  std::string ledger;
  std::string machine;
  std::string model = "classic";
  std::string r;
  std::string g;
  std::string l;
  bool explain = false;
  bool json = false;
};

bsp::Machine choose_machine(const Arguments& arguments) {
  bsp::Machine machine;
  if (!arguments.machine.empty()) {
    machine = bsp::Machine::load(arguments.machine);
  } else if (arguments.r.empty() || arguments.g.empty() || arguments.l.empty()) {
    throw WrongUsage(
        "predict needs --machine FILE, which bsp probe writes, or all of --r, --g and --l");
  }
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

int predict(const Arguments& arguments) {
  const bsp::Prediction prediction = bsp::predict_file(arguments.ledger, choose_machine(arguments));
  for (const std::string& warning : prediction.warnings) {
    fmt::print(stderr, "bsp: warning: {}\n", warning);
  }
  if (arguments.json) {
    print(bsp::report::prediction_json(prediction));
    if (arguments.explain) fmt::print(stderr, "{}", bsp::report::explanation_text(prediction));
  } else {
    print(bsp::report::prediction_text(prediction));
    if (arguments.explain) print("\n" + bsp::report::explanation_text(prediction));
  }
  return exit_done;
}

}  // namespace

Action define_predict(CommandLine& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.text("LEDGER", arguments->ledger, "A ledger", CommandLine::Need::required);
  command.text("-m,--machine", arguments->machine, "A machine file");
  command.choice("--model", arguments->model, {"classic"}, "The cost model");
  command.text("--r", arguments->r, "Flop/s per rank: 2e9, 3Gflop/s");
  command.text("--g", arguments->g, "Time per word: 2e-9, 2ns, 3.3flops");
  command.text("--l", arguments->l, "Time per barrier: 1e-6, 1.5us, 219flops");
  command.flag("--explain", arguments->explain, "Write out the sums");
  command.flag("--json", arguments->json, "Print JSON");
  return [arguments] { return predict(*arguments); };
}

}  // namespace apps::tool
