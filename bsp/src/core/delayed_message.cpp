#include "core/delayed_message.hpp"

#include <system_error>

#include "core/interruptible_sleep.hpp"
#include "core/system.hpp"

namespace bsp::detail {

DelayedMessage::DelayedMessage(const std::string& line, double delay_seconds) {
  try {
    timer_ = std::jthread([line, delay_seconds](const std::stop_token& stop) {
      if (sleep_unless_stopped(delay_seconds, stop)) print_error_line(line);
    });
  } catch (const std::system_error&) {
    // No thread could be started. Printing the line early is better than not printing it.
    print_error_line(line);
  }
}

}  // namespace bsp::detail
