#pragma once

#include <map>
#include <string>
#include <vector>

namespace bsp {

/// The values of variables, by name.
using Variables = std::map<std::string, double>;

/// An arithmetic expression in muParser's syntax: `+ - * / ^`, `a < b ? x : y`, `==`, `sqrt`,
/// `log2`, `log10`, `ln`, `min` and `max`. bsp adds `ceil`, `floor` and the functions of process
/// grids in docs/formats.md.
///
///     const bsp::Formula flops("2*n/p");
///     const bsp::Variables variables{{"n", 1e6}, {"p", 4}};
///     const double w = flops(variables);  // 5e5
class Formula {
 public:
  /// The constant 0.
  Formula() = default;
  /// Throws UsageError, with the parser's message, for a syntax error.
  explicit Formula(std::string text);

  /// The text as given. The reference is valid as long as this Formula.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The variables that the text uses, each once. The reference is valid as long as this Formula.
  [[nodiscard]] const std::vector<std::string>& variable_names() const { return variable_names_; }
  /// Evaluates the formula, ignoring variables that it does not use. Throws UsageError if a
  /// variable has no value or the result is not finite. Cost: every call parses the text.
  [[nodiscard]] double operator()(const Variables& variables) const;

 private:
  std::string text_ = "0";
  std::vector<std::string> variable_names_;
};

}  // namespace bsp
