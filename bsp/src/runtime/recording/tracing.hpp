#pragma once

#include "cost/ledger_writer/superstep_tracer.hpp"

namespace bsp::detail {

/// Null unless this process's MPI calls are being recorded. Do not keep it: it ends with MPI.
[[nodiscard]] SuperstepTracer* active_tracer();

}  // namespace bsp::detail
