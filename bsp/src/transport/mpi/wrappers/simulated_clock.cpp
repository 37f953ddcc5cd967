#include <cmath>

#include <mpi.h>

#include "core/clock.hpp"

// Replaces core/clock.cpp under SimGrid, where the simulated time comes from MPI_Wtime.

namespace bsp::detail {

Nanoseconds now() noexcept {
  return std::llround(MPI_Wtime() * 1e9);
}

bool is_clock_simulated() {
  return true;
}

}  // namespace bsp::detail
