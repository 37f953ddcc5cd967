#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/units.hpp>
#include <bsp/cost/hardware.hpp>

namespace bsp {

/// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;
};

/// The time of a superstep in which every rank sent and received h words.
struct ProbePoint {
  double h = 0;
  double seconds = 0;
};

/// How a machine's parameters were measured.
struct ProbeRecord {
  /// "blocks" or "scattered".
  std::string pattern;
  Interval r;
  Interval g;
  Interval l;
  std::vector<ProbePoint> points;
  /// What the placement of the ranks kept it from measuring.
  std::vector<std::string> not_measured{};
  /// With all ranks of a node busy, and with one. They stand for the rates of a ledger that was
  /// timed on the same processor, whatever is later typed over the machine's own.
  std::optional<Rates> loaded = std::nullopt;
  std::optional<Rates> alone = std::nullopt;
};

struct Machine {
  struct Scale {
    int p;
    double g;
    double l;
  };

  std::string name{};
  /// The number of ranks at which g and l hold; 0 if that is not known.
  int p = 0;
  /// Flop/s of one rank.
  double r = 0;
  /// Seconds per word of 8 bytes.
  double g = 0;
  /// Seconds per barrier.
  double l = 0;
  std::optional<ProbeRecord> probe = std::nullopt;
  /// Where the figures are from.
  std::string source{};
  /// g and l at several numbers of ranks, in rising order. If there are any, they replace the
  /// above.
  std::vector<Scale> by_ranks{};
  /// For the refined model.
  std::optional<Node> node = std::nullopt;
  std::optional<Link> inside = std::nullopt;
  std::optional<Link> between = std::nullopt;
  /// About fields of its file that mean nothing.
  std::vector<std::string> warnings{};

  /// Throws FileError, with the line and the cause.
  [[nodiscard]] static Machine load(const std::string& path);
  [[nodiscard]] static std::vector<Machine> bundled();
  /// That file if there is one, or else the bundled machine of that name. Throws FileError.
  [[nodiscard]] static Machine find(const std::string& path_or_name);
  /// With p, g and l as near to so many ranks as `by_ranks` knows them.
  [[nodiscard]] Machine at(int ranks) const;
  /// Replaces the file only once the new one is whole. Throws FileError.
  void save(const std::string& path) const;
  /// The contents of a machine file.
  [[nodiscard]] std::string to_json() const;
};

}  // namespace bsp
