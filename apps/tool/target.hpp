#pragma once

#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/prediction.hpp>

#include "common/command_line.hpp"

// Command-line options that several subcommands share.

namespace apps::tool {

/// The machine that is assumed when the user names none.
inline constexpr const char* example_machine = "infiniband-200g";

/// The options that choose the machine, cost model and GPU of a prediction. Its functions throw
/// WrongUsage and bsp::FileError.
struct Target {
  std::vector<std::string> machines;
  std::string model;
  std::int64_t ranks_per_node = -1;
  std::int64_t threads = -1;
  std::string r;
  std::string g;
  std::string l;
  std::string gpu;
  std::int64_t gpus_per_node = -1;
  std::string gpu_transfer;

  void define(CommandLine& command, const std::string& machine_help);

  [[nodiscard]] bool overrides_machine() const { return !(r + g + l).empty(); }
  [[nodiscard]] bool names_a_machine() const {
    return !machines.empty() || (!r.empty() && !g.empty() && !l.empty());
  }
  /// The machines named, with --r, --g and --l applied. Uses the example machine unless
  /// `names_a_machine`.
  [[nodiscard]] std::vector<bsp::Machine> load() const;
  [[nodiscard]] bsp::Machine load_one() const;
  [[nodiscard]] bsp::PredictOptions options() const;
};

/// The options that choose the parameters and rank counts at which a model is evaluated.
struct Sizes {
  std::vector<std::string> assignments;
  std::string ranks;
  std::string nodes;

  void define(CommandLine& command);

  [[nodiscard]] bool is_given() const { return !assignments.empty() || !(ranks + nodes).empty(); }
  [[nodiscard]] bsp::Variables parameters() const;
  /// Empty if neither --ranks nor --nodes is given.
  [[nodiscard]] std::vector<int> rank_counts(int ranks_per_node) const;
};

}  // namespace apps::tool
