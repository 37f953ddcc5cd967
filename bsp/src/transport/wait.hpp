#pragma once

#include <cstdint>

namespace bsp::detail {

/// How long a call may wait for other ranks.
enum class Wait : std::uint8_t {
  block,
  /// As fast as `block`, but may give up after some milliseconds, so that the caller can find out
  /// why the wait is long.
  bounded,
  poll
};

}  // namespace bsp::detail
