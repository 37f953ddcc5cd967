#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {

struct FittedFormula {
  Formula formula{};
  /// The root mean square of the relative error at each ledger, when that is left out of the fit.
  double error = 0;
};

/// The supersteps of one phase and label. docs/scaling.md defines the formulas.
struct ModelPart {
  std::string phase{};
  std::string label{};
  std::string collective{};
  Method method = Method::requests;
  bool are_shares_reduced = false;
  /// "S", "W", "H", "compute" and others. One that is absent is 0, or has a default.
  std::map<std::string, FittedFormula> formulas{};
};

/// The costs of a program as formulas in p and its parameters.
struct Model {
  std::string program{};
  /// The values that p, and each parameter in the formulas, had in the ledgers.
  std::map<std::string, Interval> ranges{};
  /// The parameters that were the same in all.
  Variables constants{};
  /// Whether the problem grew with p, so that the formulas hold p alone for its size.
  bool is_weak_scaling = false;
  std::vector<ModelPart> parts{};
  /// Bytes of one rank: at its peak, and those that it keeps coming back to, or 0 for the same.
  FittedFormula memory{};
  FittedFormula working_set{};
  /// Of the machine on which `compute` holds, and how many cores of a node were busy.
  std::optional<Rates> rates = std::nullopt;
  int busy_cores = 1;
  /// Whether one core timed all ranks.
  bool is_from_one_core = false;
  std::vector<std::string> warnings{};

  /// Whether the file claims to be a model. It does not read a pipe.
  [[nodiscard]] static bool is_model_file(const std::string& path);
  /// Throws FileError, with the line and the cause.
  [[nodiscard]] static Model load(const std::string& path);
  [[nodiscard]] std::string to_json() const;
};

/// Fits the ledgers of one program. Throws FileError, and UsageError if they are too few or too
/// alike.
[[nodiscard]] Model fit_model(std::span<const std::string> ledger_paths);

/// Throws UsageError for a parameter that is missing, or that the model cannot vary.
[[nodiscard]] Prediction predict(const Model& model, const Machine& machine, int p,
                                 const Variables& parameters, const PredictOptions& options = {});

/// A time as one formula in p, r, g, l and the parameters, as a textbook gives it.
[[nodiscard]] Prediction predict(const Formula& seconds, const Machine& machine, int p,
                                 const Variables& parameters);

}  // namespace bsp
