#pragma once

#include <string>
#include <thread>

namespace bsp::detail {

/// Prints a line on standard error after a delay, whatever its maker is doing by then, unless it is
/// destroyed first.
class DelayedMessage {
 public:
  DelayedMessage(const std::string& line, double delay_seconds);

 private:
  std::jthread timer_;
};

}  // namespace bsp::detail
