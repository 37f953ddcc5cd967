#pragma once

#include <map>
#include <string>
#include <vector>

namespace apps::tool {

struct Child {
  std::vector<std::string> words;
  /// Added to this process's environment, from which a launcher's variables are left out.
  std::map<std::string, std::string> variables;
  /// Sends what it prints to standard error.
  bool is_output_aside = false;
};

struct ChildResult {
  /// As "ended with status 1". Empty if it did not fail.
  std::string failure;
  /// SIGTERM, SIGINT or SIGHUP if this process got one meanwhile, and so ended the child. Else 0.
  int interrupting_signal = 0;
};

/// Waits for it. If this process is interrupted or killed, the child and all that it started end.
[[nodiscard]] ChildResult run_child(Child child);

}  // namespace apps::tool
