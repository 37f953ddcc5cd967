#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <sys/types.h>

// Inspects /proc to detect that the threads of this process are deadlocked on locks.

namespace bsp::detail {

/// Returns the threads' total number of voluntary context switches if every thread of this process,
/// except those in `excepted`, is in a futex wait that has no timeout and that no other process can
/// end. Otherwise returns nothing. The same total from two calls proves that no thread ran in
/// between.
[[nodiscard]] std::optional<std::uint64_t> context_switches_if_all_blocked(
    std::span<const pid_t> excepted);

}  // namespace bsp::detail
