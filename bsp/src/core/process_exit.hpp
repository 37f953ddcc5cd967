#pragma once

#include <functional>
#include <string_view>
#include <thread>

// Fatal messages and handlers for exit(). These concern the whole process, so their state is
// global.
namespace bsp::detail {

/// Prints a line on standard error. Only the first call in the process prints, from whichever
/// thread. No call returns before that line is out, so each caller may then end the process.
void print_fatal_message(std::string_view message);

/// Intercepts exit(). While this is the newest ExitWatch, a call of exit() on the thread that
/// created it first calls `handler` with the status. The caller's stack is still intact at that
/// point.
class ExitWatch {
 public:
  explicit ExitWatch(std::function<void(int)> handler);
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch();

  /// Makes the handler run for an exit() on any thread.
  void cover_all_threads() { thread_ = {}; }
  /// Registers with exit() again, so that the handler runs before the destructors of all static
  /// objects constructed so far.
  static void renew();

 private:
  static void on_exit_call(int status, void* /*unused*/);

  std::function<void(int)> handler_;
  std::thread::id thread_ = std::this_thread::get_id();
  int process_;
  ExitWatch* older_;
};

/// Calls exit() without running the handler of any ExitWatch.
[[noreturn]] void exit_unwatched(int status);

}  // namespace bsp::detail
