#pragma once

#include <array>
#include <span>

#include <bsp/cost/model.hpp>

#include "cost/fit/value_lengths.hpp"

// The quantities that a Model has laws for, as a run shows them and as the laws give them.

namespace bsp::detail {

/// The laws of a part. Each of the first `usable_amount_count` may be used by those after it.
inline constexpr std::array amount_names{"members",  "calls",  "value",   "S",        "W",
                                         "H",        "bytes",  "compute", "requests", "span",
                                         "partners", "volume", "shared",  "sharers",  "addressed",
                                         "largest",  "kept"};
inline constexpr std::size_t usable_amount_count = 7;
inline constexpr std::array memory_names{"memory", "buffers", "other_memory", "working_set",
                                         "device_memory"};
/// The laws of a kernel's launches or copies. Each may use its part's "S", and those before it.
inline constexpr std::array operation_amount_names{"count", "items", "flops", "bytes"};

/// The value of each of `amount_names` in these supersteps, which end in `collective`.
[[nodiscard]] Variables amounts_of(std::span<const StepClass> steps, const std::string& collective);

/// The most that any of `loads` has of each of `operation_amount_names`, for the operations at
/// `place` in their part.
[[nodiscard]] Variables amounts_of(std::span<const GpuLoad> loads, std::size_t place);

/// Scales one figure of the supersteps so that it adds up to `sum`.
void scale_to(std::vector<StepClass>& steps, double StepClass::* figure, double sum);

/// The amounts of `model.parts[part]` in a run, as its laws are meant to give them: with the
/// compute time as it would be under `model.timing`. The measured time jumps where the working set
/// outgrows a cache, which no law follows.
[[nodiscard]] Variables observed_amounts(const Model& model, const RunSummary& run,
                                         std::size_t part);

/// Amounts by name, at the low end of their intervals, as estimated, and at the high end.
struct Scenarios {
  Variables low;
  Variables likely;
  Variables high;

  void set(const std::string& name, const Estimate& estimate);
  [[nodiscard]] Estimate of(const std::string& name) const;
};

/// The sum of the distances, in logarithms, between two points along the variables of `model`.
[[nodiscard]] double distance_between(const Model& model, const Variables& one,
                                      const Variables& other);

/// A model at one p and one set of parameters.
class ModelPoint {
 public:
  /// `variables` has a value for p and each parameter. `model` must outlive this.
  ModelPoint(const Model& model, Variables variables);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Variables& variables() const { return variables_; }
  /// The run that was fitted at this very point, or null. Its amounts stand in for the laws'.
  [[nodiscard]] const RunSummary* run() const { return run_; }
  /// That run, or else the nearest in which `part` has supersteps, or null.
  [[nodiscard]] const RunSummary* nearest_run_with(std::size_t part) const;
  /// How the values of the part's collective differ in that run. Empty if they are all alike.
  [[nodiscard]] std::vector<ValueLength> mixed_value_lengths(std::size_t part) const;

  /// All of `amount_names`, for `model.parts[part]`.
  [[nodiscard]] Scenarios amounts(std::size_t part) const;
  /// "S", and all of `operation_amount_names` for `model.parts[part].gpu[place]`. `supersteps` is
  /// the part's "S".
  [[nodiscard]] Scenarios operation_amounts(std::size_t part, std::size_t place,
                                            const Estimate& supersteps) const;
  /// All of `memory_names`.
  [[nodiscard]] Scenarios memory() const;

 private:
  /// The fewest ranks of the runs may have a formula of their own, without p. Below them an amount
  /// that ranks divide still goes on rising, up to the result. That is 0 in all other cases.
  [[nodiscard]] double on_fewer_ranks(const Formula& formula, Variables variables) const;
  /// The memory traffic of an MPI program, which keeps its ratio to the compute in `amounts`.
  [[nodiscard]] Estimate sampled_bytes(std::size_t part, const Scenarios& amounts) const;
  /// `known` holds the variables, and the amounts that the law may use.
  [[nodiscard]] Estimate estimate(const Law& law, const Scenarios& known,
                                  std::string_view name) const;

  const Model& model_;
  Variables variables_;
  const RunSummary* run_ = nullptr;
  /// How many steps like that to the largest runs lead from the runs to this point.
  double reach_ = 0;
};

}  // namespace bsp::detail
