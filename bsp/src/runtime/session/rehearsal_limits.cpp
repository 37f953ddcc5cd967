#include <bsp/runtime/rehearsal_limits.hpp>

#include "core/settings.hpp"
#include "core/system.hpp"
#include "transport/fibers/stacks.hpp"

namespace bsp {

std::uint64_t available_memory_bytes() {
  return detail::spare_memory_bytes();
}

void require_room_to_rehearse(int ranks) {
  detail::Stacks::require_room(ranks, detail::resolve({.ranks = ranks}).stack_bytes);
}

int available_core_count() {
  return detail::available_cores();
}

}  // namespace bsp
