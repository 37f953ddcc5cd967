#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace apps::tool {

/// Extrapolates the memory or the time of a rehearsal's finished runs to the next one.
class Forecast {
 public:
  /// The values of "p" and of the parameters, by name.
  using Sizes = std::map<std::string, double>;

  void add(Sizes sizes, double amount);

  /// A rough guess, from the latest run that is no larger. 0 before the first.
  [[nodiscard]] double likely(const Sizes& sizes) const;
  /// For memory: the estimated bytes that the run needs, if that is clearly more than
  /// `available_bytes`.
  [[nodiscard]] std::optional<double> need_beyond(const Sizes& sizes, double available_bytes) const;

 private:
  /// Pairs of the value of `name` and the amount, for the runs that have a smaller value of
  /// `name` than `sizes` and are otherwise the same.
  [[nodiscard]] std::vector<std::pair<double, double>> smaller_in(const std::string& name,
                                                                  const Sizes& sizes) const;

  std::vector<std::pair<Sizes, double>> runs_;
};

}  // namespace apps::tool
