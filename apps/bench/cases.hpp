#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "bench/timing.hpp"

namespace apps::bench {

/// What a case aims at, as our time over the baseline's, on each kind of job that has a goal.
struct Goals {
  using Ratio = std::optional<double>;

  /// 2 ranks on one node.
  Ratio node = std::nullopt;
  /// 8 or more ranks on one node, and more than it has cores.
  Ratio crowded = std::nullopt;
  /// 2 nodes, with a rank each.
  Ratio two_hosts = std::nullopt;
  /// 16 or more nodes, with a rank each.
  Ratio scale = std::nullopt;
  /// On one node, in place of a ratio: the most that ours may take longer.
  std::optional<double> added_seconds = std::nullopt;
};

struct Case {
  std::string name;
  Goals goals;
  /// Collective: times all sides, and checks their data.
  std::function<Comparison(bsp::World&, const Plan&)> run;
};

struct Suite {
  std::string title;
  /// What our time is set beside.
  std::string baseline;
  std::vector<Case> cases;
};

[[nodiscard]] std::vector<Case> word_cases();
[[nodiscard]] std::vector<Case> scattered_cases();
[[nodiscard]] std::vector<Case> block_cases();
[[nodiscard]] std::vector<Case> pattern_cases();
[[nodiscard]] std::vector<Case> alternating_cases();
[[nodiscard]] std::vector<Case> collective_cases();
[[nodiscard]] std::vector<Case> sorting_cases();
[[nodiscard]] std::vector<Case> solver_cases();
[[nodiscard]] std::vector<Case> recording_cases();
[[nodiscard]] std::vector<Case> embedding_cases();
[[nodiscard]] std::vector<Case> bsplib_cases();

}  // namespace apps::bench
