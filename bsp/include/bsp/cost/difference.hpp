#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/run.hpp>

namespace bsp {

struct Change {
  double before = 0;
  double after = 0;

  /// 0.05 for 5% more. Infinite if there was none before.
  [[nodiscard]] double growth() const;
};

struct Changes {
  Change supersteps;
  Change w;
  Change h;
  /// If both runs were measured.
  std::optional<Change> seconds;
};

/// What changed from one run to another. Source lines are no part of a row's name, since they move.
struct Difference {
  struct Row : Changes {
    std::string phase;
    std::string label;
  };

  Changes total;
  std::vector<Row> rows;
  std::vector<std::string> warnings;

  [[nodiscard]] static Difference between(const Run& before, const Run& after);
  /// Those of "W", "H" and "S" whose total grew by more than that fraction.
  [[nodiscard]] std::vector<std::pair<std::string, Change>> grown_beyond(double limit) const;
};

}  // namespace bsp
