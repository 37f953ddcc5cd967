#include "core/delayed_message.hpp"

#include <system_error>

#include "core/pause.hpp"
#include "core/system.hpp"

namespace bsp::detail {

DelayedMessage::DelayedMessage(const std::string& line, double delay_seconds) {
  try {
    timer_ = std::jthread([line, delay_seconds](const std::stop_token& stop) {
      if (sleep_unless_stopped(delay_seconds, stop)) print_error_line(line);
    });
  } catch (const std::system_error&) {
    // There is no memory for a thread, and too early is better than never.
    print_error_line(line);
  }
}

}  // namespace bsp::detail
