#pragma once

#include <cstddef>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Times this core, for some milliseconds, on working sets up to `data_bytes`. It takes no more
/// memory than that, nor than 128 MiB.
[[nodiscard]] Rates measure_own_rates(std::size_t data_bytes);

}  // namespace bsp::detail
