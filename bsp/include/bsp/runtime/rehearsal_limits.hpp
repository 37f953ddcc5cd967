#pragma once

#include <cstdint>

namespace bsp {

/// The memory that this process could still allocate: what the system has available, or less if a
/// control group, such as that of a container or a Slurm job, sets a lower limit.
[[nodiscard]] std::uint64_t available_memory_bytes();

/// Checks that this machine can run `ranks` ranks in one process, with stacks of the size that
/// `BSP_STACK` sets. Throws UsageError otherwise, naming the limit and what would be needed. The
/// program's own data is not counted, so check that separately:
///
///     bsp::require_room_to_rehearse(4096);
///     const std::uint64_t data_bytes = std::uint64_t{4096} << 20;  // 1 MiB for each rank
///     if (data_bytes > bsp::available_memory_bytes()) std::cerr << "too little memory\n";
void require_room_to_rehearse(int ranks);

/// The cores on which this thread may run, within its control group's quota. A rehearsal has as
/// many workers by default.
[[nodiscard]] int available_core_count();

}  // namespace bsp
