#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/diagnosis.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {

/// A run against time, in a size that does not grow with the run.
struct Timeline {
  /// Supersteps in a row, as a mean over the ranks.
  struct Slice {
    std::uint64_t first_step = 0;
    std::uint64_t count = 0;
    Breakdown time;
  };

  /// One rank in one superstep. Its parts follow each other in this order.
  struct Span {
    int rank = 0;
    std::uint64_t step = 0;
    std::size_t row = 0;
    double start_seconds = 0;
    double compute_seconds = 0;
    double send_seconds = 0;
    double wait_seconds = 0;
    /// With the barrier's own time.
    double receive_seconds = 0;
  };

  /// They cover the whole run.
  std::vector<Slice> slices;
  /// A sample of the supersteps and of the ranks, in order of step.
  std::vector<Span> spans;
};

/// Who sent how much to whom, with neighbouring ranks taken together where there are many.
struct TrafficMap {
  int ranks_per_cell = 1;
  int side = 0;
  /// A row for each cell of senders. Empty if the ledger does not say.
  std::vector<double> bytes;
};

/// A measured or a predicted time, taken apart.
struct Account {
  Diagnosis diagnosis;
  Timeline timeline;
};

/// A run on one machine.
struct Outlook : Account {
  Prediction prediction;
};

enum class Origin : std::uint8_t {
  /// A ledger without times.
  typed,
  /// A timed run whose ranks each had a core.
  measured,
  /// A run whose ranks took turns on the cores.
  rehearsed,
  fitted,
};

/// All that is worth telling of one ledger, or of a model at one number of ranks.
struct Run {
  Origin origin = Origin::typed;
  std::string path;
  /// Without its supersteps, totals and timeline.
  Ledger ledger;
  Profile profile;
  std::optional<Account> measured;
  /// One for each machine.
  std::vector<Outlook> outlooks;
  TrafficMap traffic;

  /// Sees a superstep's line with its start and its time: measured, or else on the first machine.
  using StepVisit = FunctionRef<void(const Superstep&, double start_seconds, double seconds)>;

  /// Reads a ledger of any size in little memory. Throws FileError, and UsageError as `predict`
  /// does.
  [[nodiscard]] static Run of(const std::string& ledger_path, std::span<const Machine> machines,
                              const PredictOptions& options = {},
                              std::optional<StepVisit> visit = std::nullopt);
  [[nodiscard]] static Run of(const Model& model, int p, const Variables& parameters,
                              std::span<const Machine> machines,
                              const PredictOptions& options = {});
};

}  // namespace bsp
