#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/units.hpp>
#include <bsp/cost/hardware.hpp>

// The optional members are initialised with braces, since `= std::nullopt` here crashes nvcc 12.1.

namespace bsp {

/// A range of values, such as a confidence interval.
struct Interval {
  /// The lower end.
  double low = 0;
  /// The upper end, in the same unit.
  double high = 0;
};

/// The time of a superstep in which every rank sent and received h words.
struct ProbePoint {
  /// In words of 8 bytes.
  double h = 0;
  /// The time of the whole superstep, with its barrier.
  double seconds = 0;
};

/// How a machine's parameters were measured.
struct ProbeRecord {
  /// "blocks" or "scattered".
  std::string pattern;
  /// The 95% confidence interval of r, in flop/s.
  Interval r;
  /// The 95% confidence interval of g, in seconds per word.
  Interval g;
  /// The 95% confidence interval of l, in seconds.
  Interval l;
  /// The measurements to which g and l were fitted.
  std::vector<ProbePoint> points;
  /// A description of each thing that could not be measured with this placement of ranks.
  std::vector<std::string> not_measured{};
  /// A core's rates with all ranks of a node busy. They replace the rates in a ledger that was
  /// timed on the same processor. They are kept apart from the Machine's own figures, which a user
  /// may edit.
  std::optional<Rates> loaded{};
  /// As `loaded`, with only one rank of the node busy.
  std::optional<Rates> alone{};
};

/// The parameters of a parallel machine, as in a machine file (docs/formats.md).
///
///     bsp::Machine machine = bsp::Machine::find("cray-t3e");
///     const double barrier_seconds = machine.at(16).l;
///     machine.name = "my-t3e";
///     machine.save("my-t3e.json");
struct Machine {
  /// g and l at one number of ranks.
  struct Scale {
    /// The number of ranks.
    int p;
    /// Seconds per word of 8 bytes.
    double g;
    /// Seconds per barrier.
    double l;
  };

  /// What the machine is called in output. For a machine file it defaults to the file's stem.
  std::string name{};
  /// The number of ranks at which g and l hold; 0 if that is not known.
  int p = 0;
  /// Flop/s of one rank.
  double r = 0;
  /// Seconds per word of 8 bytes.
  double g = 0;
  /// Seconds per barrier.
  double l = 0;
  /// Present if the machine was measured by `probe`.
  std::optional<ProbeRecord> probe{};
  /// Where the figures are from.
  std::string source{};
  /// g and l at several rank counts, sorted by p. If not empty, it overrides `p`, `g` and `l`.
  std::vector<Scale> by_ranks{};
  /// The cores and memory of a node. Without it only the classic model can be used.
  std::optional<Node> node{};
  /// For the refined model: the link among the ranks of one node. It needs `node`.
  std::optional<Link> inside{};
  /// For the refined model: the link between nodes. It needs `node`.
  std::optional<Link> between{};
  /// Messages about unknown or inconsistent fields in the machine file.
  std::vector<std::string> warnings{};
  /// The figures that were not measured, each as "what: the value taken".
  std::vector<std::string> assumed{};

  /// Reads a machine file. Throws FileError, with the line and the cause.
  [[nodiscard]] static Machine load(const std::string& path);
  /// The machines that are built into the library. Cost: every call parses their files.
  [[nodiscard]] static std::vector<Machine> bundled();
  /// Loads a machine file if the argument contains '/' or '.' or names an existing file, and
  /// otherwise returns the bundled machine of that name. Throws FileError for a bad file or an
  /// unknown name.
  [[nodiscard]] static Machine find(const std::string& path_or_name);
  /// A copy with g and l interpolated from `by_ranks` in log p, and with p set to `ranks`. Outside
  /// the range of `by_ranks` its nearest entry is used, with that entry's p. Without `by_ranks` the
  /// copy is unchanged.
  [[nodiscard]] Machine at(int ranks) const;
  /// Writes a machine file. An existing file is replaced only once the new one is complete. Throws
  /// FileError.
  void save(const std::string& path) const;
  /// The contents of a machine file.
  [[nodiscard]] std::string to_json() const;
};

}  // namespace bsp
