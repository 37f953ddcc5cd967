#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "bench/harness/timing.hpp"

// The benchmark cases of bsp-bench, grouped into suites.

namespace apps::bench {

/// The target for a case, as the ratio of bsp's time to the baseline's, for each kind of job that
/// has one.
struct Goals {
  using Ratio = std::optional<double>;

  /// 2 ranks on one node.
  Ratio node = std::nullopt;
  /// 8 or more ranks on one oversubscribed node.
  Ratio crowded = std::nullopt;
  /// 2 nodes, with a rank each.
  Ratio two_hosts = std::nullopt;
  /// 16 or more nodes, with a rank each.
  Ratio scale = std::nullopt;
  /// For 2 ranks on one node, instead of a ratio: the most by which bsp may exceed the baseline.
  std::optional<double> added_seconds = std::nullopt;
};

struct Case {
  std::string name;
  Goals goals;
  /// Collective: times all implementations, and checks their results.
  std::function<Comparison(bsp::World&, const Plan&)> run;
};

struct Suite {
  std::string title;
  /// The name of the baseline with which bsp is compared.
  std::string baseline;
  std::vector<Case> cases;
};

[[nodiscard]] std::vector<Case> word_cases();
[[nodiscard]] std::vector<Case> scattered_cases();
[[nodiscard]] std::vector<Case> block_cases();
[[nodiscard]] std::vector<Case> pattern_cases();
[[nodiscard]] std::vector<Case> halo_cases();
[[nodiscard]] std::vector<Case> grid_cases();
[[nodiscard]] std::vector<Case> checkpoint_cases();
[[nodiscard]] std::vector<Case> overlap_cases();
[[nodiscard]] std::vector<Case> alternating_cases();
[[nodiscard]] std::vector<Case> collective_cases();
[[nodiscard]] std::vector<Case> sorting_cases();
[[nodiscard]] std::vector<Case> solver_cases();
[[nodiscard]] std::vector<Case> heat_cases();
[[nodiscard]] std::vector<Case> recording_cases();
[[nodiscard]] std::vector<Case> embedding_cases();
[[nodiscard]] std::vector<Case> bsplib_cases();

}  // namespace apps::bench
