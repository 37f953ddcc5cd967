#include "core/process_exit.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <unistd.h>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

std::atomic<ExitWatch*> newest = nullptr;
std::atomic<bool> is_exiting = false;

}  // namespace

void print_fatal_message(std::string_view message) {
  static std::mutex mutex;
  static bool has_spoken = false;
  std::fflush(stdout);
  const std::scoped_lock lock(mutex);
  if (!std::exchange(has_spoken, true)) print_error_line(message);
}

ExitWatch::ExitWatch(std::function<void(int)> handler)
    : handler_(std::move(handler)), process_(getpid()), older_(newest.exchange(this)) {
  if (older_ == nullptr) renew();
}

ExitWatch::~ExitWatch() {
  if (newest == this) newest = older_;
  for (ExitWatch* watch = newest; watch != nullptr; watch = watch->older_) {
    if (watch->older_ == this) watch->older_ = older_;
  }
}

void ExitWatch::renew() {
  on_exit(on_exit_call, nullptr);
}

void ExitWatch::on_exit_call(int status, void* /*unused*/) {
  const ExitWatch* watch = newest;
  // A child of fork() inherits the exit handlers, but must not run its parent's.
  if (is_exiting.exchange(true) || watch == nullptr || watch->process_ != getpid()) return;
  if (watch->thread_ == std::thread::id() || watch->thread_ == std::this_thread::get_id())
    watch->handler_(status);
}

void exit_unwatched(int status) {
  if (!is_exiting.exchange(true)) std::exit(status);
  // exit() may not be called from one of its own handlers.
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace bsp::detail
