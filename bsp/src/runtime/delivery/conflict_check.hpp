#pragma once

#include <span>

#include "runtime/delivery/direct_writes.hpp"

namespace bsp::detail {

/// Under BSP_CHECK: throws RequestFault if two ranks write to one element, unless both accumulate,
/// or if a write overlaps another request and either is unbuffered. The sections in `reads` must
/// come without their trailing reply length.
void require_no_conflicts(std::span<const Section> reads, std::span<const Section> writes,
                          int rank);

}  // namespace bsp::detail
