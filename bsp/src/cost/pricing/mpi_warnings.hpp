#pragma once

#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Names the MPI calls of the run that no prediction includes, and those that a rehearsal may have
/// answered otherwise than a real run. Empty if there are none.
[[nodiscard]] std::string warning_on_mpi_calls(const Ledger& ledger);

}  // namespace bsp::detail
