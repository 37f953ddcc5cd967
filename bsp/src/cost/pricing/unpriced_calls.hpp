#pragma once

#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Names the MPI calls of the run that no prediction includes. Empty if there are none.
[[nodiscard]] std::string warning_on_unpriced_calls(const Ledger& ledger);

}  // namespace bsp::detail
