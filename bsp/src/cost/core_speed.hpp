#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>

namespace bsp::detail {

/// What one core gives a rank.
struct CoreSpeed {
  double r;
  double bytes_per_second;

  /// With so many of the node's cores busy, each on such a working set.
  [[nodiscard]] static CoreSpeed on(double loaded_r, const Node& node, int busy_cores,
                                    double set_bytes);

  [[nodiscard]] double roofline_seconds(double flops, double bytes) const {
    return std::max(flops / r, bytes / bytes_per_second);
  }
  /// What took `seconds` on `recorder`: the time that its memory traffic explains goes by the
  /// bandwidth, and the rest by the flop rate.
  [[nodiscard]] double rescale(double seconds, double bytes, const CoreSpeed& recorder) const;
};

/// The memory that a rank keeps coming back to: what its repeated supersteps declare, once each, if
/// that is less than its peak, which may be of setting up.
[[nodiscard]] double working_set_bytes(const Ledger& ledger);

/// The conditions under which compute was timed.
struct Recording {
  std::optional<Rates> rates;
  int busy_cores = 1;
  /// Of one core, which may have carried many ranks.
  double set_bytes = 0;
  /// Then the times do not show how the cores of a machine differ.
  bool is_from_one_core = false;

  [[nodiscard]] static Recording of(const Ledger& ledger);
  /// The probe's figures if it ran on the same processor, since those were measured at more length.
  [[nodiscard]] std::optional<CoreSpeed> speed(const Machine& target, const Node& node) const;
  /// What a prediction for `target` has to admit, if anything.
  [[nodiscard]] std::optional<std::string> caveat(const Machine& target) const;

 private:
  /// Null unless the probe found the same processor, at about the same speed.
  [[nodiscard]] const Rates* as_probed(const Machine& target) const;
};

}  // namespace bsp::detail
