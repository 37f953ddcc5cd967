#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

// Runs the program of a rehearsal as a child process.

namespace apps::tool {

struct Child {
  /// The program and its arguments.
  std::vector<std::string> words;
  /// Variables to add to the inherited environment; an empty one is removed from it. Those of an
  /// MPI launcher are not inherited.
  std::map<std::string, std::string> variables;
  /// Whether to redirect the child's standard output to standard error.
  bool stdout_to_stderr = false;
  /// Whether its output is dropped, and it cannot read the terminal.
  bool is_silent = false;
  /// Its standard input, unless this is negative.
  int input = -1;
  /// Whether processes that it leaves behind are ended, as the ranks of a launcher that has died.
  bool ends_descendants = false;
  /// Called about once a second while it runs, with the seconds so far. If it returns false, the
  /// child is ended.
  std::function<bool(double)> on_progress = nullptr;
};

struct ChildResult {
  /// How the child failed, such as "ended with status 1". Empty if it succeeded.
  std::string failure;
  /// SIGTERM, SIGINT or SIGHUP if this process received it and therefore ended the child; otherwise
  /// 0.
  int interrupting_signal = 0;
};

/// Saves what SIGHUP does, for run_child to restore. UCX, which many MPIs link, takes that signal
/// for its debug mode even under nohup, so this must run before the libraries' initialisers.
void save_inherited_hangup();

/// Replaces this process by `child`, which keeps a launcher's variables. Returns only if that
/// fails, with the cause.
[[nodiscard]] std::string become(Child child);

/// Runs `child` and waits for it. If this process is interrupted or killed, the child and all its
/// descendants are ended.
[[nodiscard]] ChildResult run_child(Child child);

}  // namespace apps::tool
