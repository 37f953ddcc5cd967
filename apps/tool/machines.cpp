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

}  // namespace

Action define_machines(CommandLine& command) {
  const auto arguments = std::make_shared<MachinesArguments>();
  command.text("MACHINE", arguments->name, "Describe this one, a name or a file");
  command.flag("--json", arguments->json, "Print machine files, as a start for one of your own");
  return [arguments] { return list(*arguments); };
}

}  // namespace apps::tool
