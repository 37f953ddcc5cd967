#include <bsp/core/time.hpp>

#include "core/clock.hpp"

namespace bsp {

double clock_seconds() noexcept {
  return detail::to_seconds(detail::now());
}

}  // namespace bsp
