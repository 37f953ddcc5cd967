#pragma once

#include <string>
#include <vector>

// Lists of values on the command line. Each function throws WrongUsage.

namespace apps::tool {

/// From "4,16,64", or "1..4096", which doubles. Rising, and each once.
[[nodiscard]] std::vector<int> parse_counts(const char* option, const std::string& text);

/// "n=1e5,1e6"
struct Assignment {
  std::string name;
  std::vector<std::string> texts;
  std::vector<double> values;
};

[[nodiscard]] std::vector<Assignment> parse_assignments(const std::vector<std::string>& texts);

}  // namespace apps::tool
