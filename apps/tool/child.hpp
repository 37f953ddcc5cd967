#pragma once

#include <map>
#include <string>
#include <vector>

namespace apps::tool {

struct Child {
  std::vector<std::string> words;
  /// Added to this process's environment.
  std::map<std::string, std::string> variables;
  /// Sends what it prints to standard error.
  bool is_output_aside = false;
};

/// Waits for it. Returns how it failed, as "ended with status 1", or "" if it did not.
[[nodiscard]] std::string run_child(Child child);

}  // namespace apps::tool
