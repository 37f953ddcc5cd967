#include <cmath>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "common/parse.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"

namespace apps::tool {
namespace {

struct DiffArguments {
  std::string before;
  std::string after;
  std::string limit;
  bool json = false;
};

/// Requires the percent sign, except for 0, since a bare 5 could mean 5% or 500%.
double parse_limit(std::string_view text) {
  const bool has_sign = text.ends_with('%');
  const double number =
      parse_all<double>(bsp::trimmed(text.substr(0, text.size() - (has_sign ? 1 : 0))))
          .value_or(-1);
  if (!(number >= 0 && std::isfinite(number)) || (!has_sign && number != 0))
    throw WrongUsage("--fail-above: " + bsp::excerpt(text) + " is not a percentage, such as 5%");
  return number / 100;
}

int diff(const DiffArguments& arguments) {
  const bool is_gate = !arguments.limit.empty();
  const double limit = is_gate ? parse_limit(arguments.limit) : HUGE_VAL;
  warn_of_later_runs({arguments.before, arguments.after});
  const bsp::Run before = bsp::Run::of(arguments.before, {});
  const bsp::Run after = bsp::Run::of(arguments.after, {});
  const auto difference = bsp::Difference::between(before, after);
  print_warnings(difference.warnings);
  print(arguments.json ? bsp::report::difference_json(difference)
                       : bsp::report::difference_text(difference));

  if (is_gate && (before.ledger.is_partial || after.ledger.is_partial))
    throw std::runtime_error("--fail-above cannot judge a run that did not finish");
  const auto grown = difference.grown_beyond(limit);
  for (const auto& [name, change] : grown) {
    fmt::print(stderr, "bsp: {} grew from {:.10g} to {:.10g} ({}), which is above {}\n", name,
               change.before, change.after, bsp::report::format_growth(change), arguments.limit);
  }
  return grown.empty() ? exit_done : exit_failed;
}

}  // namespace

Action define_diff(CommandLine& command) {
  const auto arguments = std::make_shared<DiffArguments>();
  command.text("BEFORE", arguments->before, "The ledger of the reference run",
               CommandLine::Need::required);
  command.text("AFTER", arguments->after, "The ledger to compare with it",
               CommandLine::Need::required);
  command.text("--fail-above PERCENT", arguments->limit,
               "Exit with 1 if the flops, words or supersteps grew by more than this: 5%");
  command.flag("--json", arguments->json, "Print the result as JSON");
  command.example("Fail a CI job if a change adds over 5% of work or communication",
                  "bsp diff base.jsonl new.jsonl --fail-above 5%");
  return [arguments] { return diff(*arguments); };
}

}  // namespace apps::tool
