#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <sys/types.h>

namespace bsp::detail {

/// The calling thread, as /proc names it.
[[nodiscard]] pid_t this_thread_system_id();

/// If every thread of this process but the `excepted` sleeps on a lock, with no time limit and
/// where only another of its threads could wake it: how often they have gone to sleep so far. The
/// same number from two calls proves that none of them has run in between.
[[nodiscard]] std::optional<std::uint64_t> sleeps_if_all_blocked(std::span<const pid_t> excepted);

}  // namespace bsp::detail
