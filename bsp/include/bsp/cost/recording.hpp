#pragma once

#include <optional>
#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp {

/// The conditions under which a run's compute was timed, from which it is rescaled to a target.
struct Recording {
  /// The speed of a core of the recording machine. Empty if the ledger does not give it.
  std::optional<Rates> rates = std::nullopt;
  /// The busy cores of a node.
  int busy_cores = 1;
  /// The working set of one core, which may have run many ranks.
  double set_bytes = 0;
  /// If all ranks ran on one core, the times do not include the differences between cores.
  bool is_from_one_core = false;
  /// The threads of a rank.
  int threads = 1;
  /// How many of those threads worked on average while the rank computed.
  double busy_threads = 1;
  /// As `Ledger::is_from_mpi_calls`.
  bool is_from_mpi_calls = false;
  /// What a prediction has to say of those calls, such as that some are not priced. Mostly empty.
  std::string mpi_warning{};
};

}  // namespace bsp
