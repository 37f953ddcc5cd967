#pragma once

#include <string>
#include <thread>

namespace bsp::detail {

/// Prints a line on standard error after a delay, unless it is destroyed first. It uses its own
/// thread, so the line appears even if the creating thread is blocked.
class DelayedMessage {
 public:
  DelayedMessage(const std::string& line, double delay_seconds);

 private:
  std::jthread timer_;
};

}  // namespace bsp::detail
