#pragma once

#include <cstddef>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Times this core, for some milliseconds, on working sets up to its share of the `data_bytes` of
/// `thread_count` threads that all do so. It takes no more memory than that, nor than 128 MiB.
[[nodiscard]] Rates measure_own_rates(std::size_t data_bytes, int thread_count);

}  // namespace bsp::detail
