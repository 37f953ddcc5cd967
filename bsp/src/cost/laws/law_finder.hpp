#pragma once

#include <optional>
#include <set>
#include <span>

#include <bsp/cost/law.hpp>

#include "cost/laws/candidates.hpp"

namespace bsp::detail {

/// Finds the laws of quantities that were observed in one set of runs. A law is a sum of a few
/// Terms. The smallest values of a count's variable may get a law of their own, since programs
/// often take another path there.
///
///     const LawFinder finder({{"p"}, {"n", 3}}, points);
///     const Law words = finder.find({.values = words_by_run});
class LawFinder {
 public:
  /// A quantity whose law is known, and of which another may be a multiple.
  struct Driver {
    std::string name;
    /// At `points()`.
    std::vector<double> values;
    double complexity;
  };

  struct Question {
    /// One for each run. Empty where the run does not tell.
    std::vector<std::optional<double>> values;
    Noise noise = Noise::none;
    int most_terms = 3;
    std::vector<Driver> drivers{};
    /// How often the thing occurs whose sizes the values sum. The law of one size is often simple
    /// where that of their number is not.
    std::optional<Driver> repeats = std::nullopt;
    /// Whether the values are those of one iteration, so that no count of them is in the law.
    bool is_of_one_iteration = false;
    /// Whether the values are known to change only with p and with the drivers.
    bool is_free_of_sizes = false;
  };

  /// The variables are above zero in all `runs`.
  LawFinder(const std::vector<FitVariable>& variables, std::span<const Variables> runs);

  /// The runs, followed by points far beyond them at which laws are compared.
  [[nodiscard]] const std::vector<Variables>& points() const { return points_; }
  [[nodiscard]] bool is_iteration_count(const std::string& name) const {
    return iteration_counts_.contains(name);
  }
  [[nodiscard]] Law find(const Question& question) const;

 private:
  class Inquiry;

  void add_far_points(std::span<const FitVariable> variables);

  std::vector<std::string> names_;
  std::set<std::string> iteration_counts_;
  std::size_t run_count_;
  std::vector<Variables> points_;
  /// The values that each variable takes, rising.
  std::vector<std::vector<double>> levels_;
  std::vector<Term> terms_;
};

}  // namespace bsp::detail
