#pragma once

#include <sys/types.h>

#include "core/clock.hpp"

// The CPU clocks of this process and its threads. Each reading is a system call.

namespace bsp::detail {

/// The number by which the system knows the calling thread, as in /proc/self/task.
[[nodiscard]] pid_t this_thread_system_id();

[[nodiscard]] Nanoseconds own_cpu_time();
/// 0 if this process has no such thread.
[[nodiscard]] Nanoseconds cpu_time_of_thread(pid_t system_id);
/// The sum over all threads, including those that have ended.
[[nodiscard]] Nanoseconds process_cpu_time();

}  // namespace bsp::detail
