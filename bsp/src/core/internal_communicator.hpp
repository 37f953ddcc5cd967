#pragma once

namespace bsp::detail {

/// The name of each MPI communicator that carries bsp's supersteps. The recorder of MPI calls
/// leaves the calls on these out, since the runtime reports the supersteps themselves.
inline constexpr const char* internal_communicator_name = "bsp internal";

}  // namespace bsp::detail
