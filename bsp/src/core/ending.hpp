#pragma once

#include <functional>
#include <string_view>
#include <thread>

// The end of the process. It has one, so this state is global.
namespace bsp::detail {

/// Prints a line on standard error, unless an earlier call has, from any thread.
void say_last_words(std::string_view message);

/// While it lives and is the newest, a call of exit() on its thread first calls `handler` with the
/// status. The stack of the caller is still there.
class ExitWatch {
 public:
  explicit ExitWatch(std::function<void(int)> handler);
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch();

  /// For a handler that can be called on any thread.
  void cover_all_threads() { thread_ = {}; }
  /// Puts the handler before the destructors of the static objects that have been made so far.
  static void renew();

 private:
  static void on_exit_call(int status, void* /*unused*/);

  std::function<void(int)> handler_;
  std::thread::id thread_ = std::this_thread::get_id();
  int process_;
  ExitWatch* older_;
};

/// exit() without any ExitWatch.
[[noreturn]] void exit_unwatched(int status);

}  // namespace bsp::detail
