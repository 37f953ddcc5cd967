#pragma once

#include <string>

#include <bsp/cost/job_plan.hpp>

/// \file
/// What `bsp predict` prints for `--node-mtbf` and `--sbatch`.

namespace bsp::report {

/// What a user knows of a cluster beyond its machine file.
struct Facility {
  /// The mean time between the failures of one node; 0 if it is not known.
  double node_mtbf_seconds = 0;
  /// The bytes per second that the job can write; 0 if each rank writes as fast as in the
  /// recording.
  double disk_bandwidth = 0;
};

/// A paragraph on how often the run of `row` should save, or on why that is unknown. `row` is null
/// if no count was chosen.
[[nodiscard]] std::string checkpoint_advice_text(const ScalingRow* row, const Facility& facility);
/// The same as a JSON object, with the keys that `man bsp-predict` lists.
[[nodiscard]] std::string checkpoint_advice_json(const ScalingRow* row, const Facility& facility);

/// The start of a Slurm batch script for that row, to which the user adds the command. Throws as
/// `request_for` does.
[[nodiscard]] std::string sbatch_header(const ScalingRow& row, int ranks_per_node,
                                        const Facility& facility);

}  // namespace bsp::report
