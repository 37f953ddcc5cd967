#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace apps::tool {

/// Tells from the finished runs of a rehearsal whether a larger one is hopeless.
class MemoryForecast {
 public:
  /// "p" and the parameters.
  using Sizes = std::map<std::string, double>;

  void add(Sizes sizes, double data_bytes);

  /// About how many bytes the run would need, if that is clearly more than `available_bytes`.
  [[nodiscard]] std::optional<double> need_beyond(const Sizes& sizes, double available_bytes) const;

 private:
  /// Bytes by the value of `name`, of the runs that are smaller in it and otherwise the same.
  [[nodiscard]] std::vector<std::pair<double, double>> smaller_in(const std::string& name,
                                                                  const Sizes& sizes) const;

  std::vector<std::pair<Sizes, double>> runs_;
};

}  // namespace apps::tool
