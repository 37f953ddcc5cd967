#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {

/// A formula found by least squares, with its cross-validation error.
struct FittedFormula {
  Formula formula{};
  /// The root mean square of the relative error at each ledger, when that ledger is left out of the
  /// fit.
  double error = 0;
};

/// The cost formulas for the supersteps of one phase and label. docs/scaling.md defines them.
struct ModelPart {
  std::string phase{};
  std::string label{};
  std::string collective{};
  Method method = Method::requests;
  /// As `Shares::are_reduced`.
  bool are_shares_reduced = false;
  /// By name: "S", "W", "H", "compute" and others. A missing one is 0, or has the default that
  /// docs/scaling.md gives.
  std::map<std::string, FittedFormula> formulas{};
};

/// The costs of a program as formulas in p and its parameters.
///
///     const std::vector<std::string> paths{"p4.jsonl", "p16.jsonl", "p64.jsonl"};
///     const bsp::Model model = bsp::fit_model(paths);
///     const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
///     const double seconds = bsp::predict(model, machine, 1024, {}).predicted_seconds;
struct Model {
  std::string program{};
  /// The smallest and largest value in the ledgers of each variable: p and the parameters.
  std::map<std::string, Interval> ranges{};
  /// The variables that had the same value in all ledgers. A prediction cannot change them.
  Variables constants{};
  /// Whether the problem grew with p, so that the formulas express its size through p alone.
  bool is_weak_scaling = false;
  std::vector<ModelPart> parts{};
  /// The peak memory of one rank, in bytes.
  FittedFormula memory{};
  /// The bytes that one rank accesses repeatedly. Where this is 0, `memory` is used.
  FittedFormula working_set{};
  /// The speed of the machine that timed the "compute" formulas, and the busy cores of its nodes.
  std::optional<Rates> rates = std::nullopt;
  int busy_cores = 1;
  /// Whether all ranks were timed on a single core.
  bool is_from_one_core = false;
  /// Messages about the quality of the fit, or about unknown fields in the model file.
  std::vector<std::string> warnings{};

  /// Whether `path` is a regular file that names the model format in its first 64 KiB. It returns
  /// false for a pipe, without reading from it.
  [[nodiscard]] static bool is_model_file(const std::string& path);
  /// Reads a model file. Throws FileError, with the line and the cause.
  [[nodiscard]] static Model load(const std::string& path);
  /// The contents of a model file.
  [[nodiscard]] std::string to_json() const;
};

/// Fits formulas to three or more ledgers of one program, reading each twice. Throws FileError for
/// a ledger that is unreadable, partial, has GPU work or does not match the others. Throws
/// UsageError if there are too few, or neither p nor a parameter varies.
[[nodiscard]] Model fit_model(std::span<const std::string> ledger_paths);

/// Predicts a run on `p` ranks. Throws UsageError if `p` is below 1, if a parameter is missing or
/// is one that the model cannot vary, or if the machine does not suit the options.
[[nodiscard]] Prediction predict(const Model& model, const Machine& machine, int p,
                                 const Variables& parameters, const PredictOptions& options = {});

/// Evaluates a run time given as one formula in p, r, g, l and the parameters. The result has no
/// rows. Throws UsageError if the formula cannot be evaluated or gives a negative time.
[[nodiscard]] Prediction predict(const Formula& seconds, const Machine& machine, int p,
                                 const Variables& parameters);

}  // namespace bsp
