#pragma once

#include <map>
#include <string>
#include <vector>

namespace bsp {

using Variables = std::map<std::string, double>;

/// Arithmetic as muParser reads it: + - * / ^, `a < b ? x : y`, sqrt, log2, ln, min, max, and also
/// ceil and floor. The calls throw UsageError, with the place and the cause.
class Formula {
 public:
  Formula() = default;
  explicit Formula(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<std::string>& variable_names() const { return variable_names_; }
  /// Also throws for a variable without a value, and for a result that is not finite.
  [[nodiscard]] double operator()(const Variables& variables) const;

 private:
  std::string text_ = "0";
  std::vector<std::string> variable_names_;
};

}  // namespace bsp
