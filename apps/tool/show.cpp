#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"

namespace apps::tool {
namespace {

struct Arguments {
  std::string ledger;
  bool json = false;
};

int show(const Arguments& arguments) {
  bsp::Profile profile;
  const bsp::Ledger ledger = bsp::Ledger::scan(
      arguments.ledger,
      [&](const bsp::Ledger& so_far, const bsp::Superstep& step) { profile.add(step, so_far.p); });
  print(arguments.json ? bsp::report::profile_json(ledger, profile)
                       : bsp::report::profile_text(ledger, profile));
  return exit_done;
}

}  // namespace

Action define_show(CommandLine& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.text("LEDGER", arguments->ledger, "A ledger", CommandLine::Need::required);
  command.flag("--json", arguments->json, "Print JSON");
  return [arguments] { return show(*arguments); };
}

}  // namespace apps::tool
