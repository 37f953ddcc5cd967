#pragma once

#include "transport/mpi/mpi_transport.hpp"

namespace test {

/// Size limits so low that small tests cross every threshold of the transports.
inline constexpr bsp::detail::Limits low_limits{.message_bytes = 4000,
                                                .tiny_bytes = 30,
                                                .in_place_bytes = 100,
                                                .round_bytes = 64,
                                                .shared_bytes = 200,
                                                .direct_bytes = 24,
                                                .flat_barrier_ranks = 1,
                                                .crowded_flat_barrier_ranks = 1,
                                                .barrier_radix = 2,
                                                .sends_in_flight = 1};

}  // namespace test
