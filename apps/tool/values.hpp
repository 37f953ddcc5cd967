#pragma once

#include <string>
#include <string_view>
#include <vector>

// Parses lists of values on the command line. Each function throws WrongUsage.

namespace apps::tool {

/// The trimmed items of "a,b,c". Refuses "1,024", which is one number with grouped digits.
[[nodiscard]] std::vector<std::string> split_list(std::string_view option, std::string_view text);

/// Parses a list such as "4,16,64", or a range such as "1..4096", which doubles. The result is
/// sorted and has no duplicates.
[[nodiscard]] std::vector<int> parse_counts(const char* option, const std::string& text);

/// The value of one --set option, such as "n=1e5,1e6".
struct Assignment {
  std::string name;
  /// The values as typed, but with a suffix such as M multiplied out, since the program may not
  /// accept it.
  std::vector<std::string> texts;
  std::vector<double> values;
};

[[nodiscard]] std::vector<Assignment> parse_assignments(const std::vector<std::string>& texts);

}  // namespace apps::tool
