#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace apps::tool {

/// Extrapolates the memory use of a rehearsal's finished runs, to refuse a larger run that clearly
/// cannot fit.
class MemoryForecast {
 public:
  /// The values of "p" and of the parameters, by name.
  using Sizes = std::map<std::string, double>;

  void add(Sizes sizes, double data_bytes);

  /// The estimated bytes that the run needs, if that is clearly more than `available_bytes`.
  [[nodiscard]] std::optional<double> need_beyond(const Sizes& sizes, double available_bytes) const;

 private:
  /// Pairs of the value of `name` and the bytes used, for the runs that have a smaller value of
  /// `name` than `sizes` and are otherwise the same.
  [[nodiscard]] std::vector<std::pair<double, double>> smaller_in(const std::string& name,
                                                                  const Sizes& sizes) const;

  std::vector<std::pair<Sizes, double>> runs_;
};

}  // namespace apps::tool
