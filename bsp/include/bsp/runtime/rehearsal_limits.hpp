#pragma once

#include <cstdint>

namespace bsp {

/// The memory that this process could still take: what the system has available, or less if its
/// control group, as of a container or a Slurm job, allows less.
[[nodiscard]] std::uint64_t available_memory_bytes();

/// Throws UsageError, naming the limit and what it would take, if this machine cannot hold so many
/// ranks in one process with stacks of BSP_STACK. The program's own data is not counted.
void require_room_to_rehearse(int ranks);

}  // namespace bsp
