#pragma once

#include <string>

#include "tool/launching/child.hpp"

// A rehearsal with a process for each rank, under MPI's own launcher.

namespace apps::tool {

/// What so many processes take before the program has done anything.
struct StartUpCost {
  double seconds;
  double bytes;

  [[nodiscard]] static StartUpCost of(int p);
};

/// Why this machine cannot hold p processes. Empty if it can.
[[nodiscard]] std::string obstacle_to_processes(int p);

/// Turns the command of one rank into that of a launcher, which starts p of them on this machine.
/// The rank's variables reach the ranks alone.
[[nodiscard]] Child launch_on_this_machine(const Child& rank, int p);

/// Turns the traces that a recorded run has left into its ledger.
[[nodiscard]] ChildResult assemble_ledger(const std::string& ledger_path);

}  // namespace apps::tool
