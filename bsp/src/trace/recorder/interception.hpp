#pragma once

#include "trace/recorder/arguments.hpp"

namespace bsp::detail::trace {

/// Makes the call by `function`, and records it if this process is being recorded: between MPI_Init
/// and MPI_Finalize, with BSP_LEDGER set.
Word intercept(Arguments& arguments, AnyFunction function);

}  // namespace bsp::detail::trace
