#pragma once

#include "transport/mpi/mpi_transport.hpp"

namespace test {

/// Size limits so low that small tests cross every threshold of the transports.
inline constexpr bsp::detail::Limits low_limits{.message_bytes = 4000,
                                                .tiny_bytes = 30,
                                                .in_place_bytes = 100,
                                                .round_bytes = 64,
                                                .shared_bytes = 200,
                                                .direct_bytes = 24};

}  // namespace test
