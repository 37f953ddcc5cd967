#pragma once

#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/prediction.hpp>

#include "common/command_line.hpp"

namespace apps::tool {

/// What stands in where a command can do without a machine of the user's.
inline constexpr const char* example_machine = "infiniband-200g";

/// The options that say what to predict for. The calls throw WrongUsage and bsp::FileError.
struct Target {
  std::vector<std::string> machines;
  std::string model;
  std::int64_t ranks_per_node = -1;
  std::string r;
  std::string g;
  std::string l;
  std::string gpu;

  void define(CommandLine& command, const std::string& machine_help);

  [[nodiscard]] bool overrides_machine() const { return !(r + g + l).empty(); }
  [[nodiscard]] bool names_a_machine() const {
    return !machines.empty() || (!r.empty() && !g.empty() && !l.empty());
  }
  /// With none named, the example machine.
  [[nodiscard]] std::vector<bsp::Machine> load() const;
  [[nodiscard]] bsp::Machine load_one() const;
  [[nodiscard]] bsp::PredictOptions options() const;
};

/// The options that say at which sizes to take a model.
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
