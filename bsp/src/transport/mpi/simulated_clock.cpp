#include <cmath>

#include <mpi.h>

#include "core/clock.hpp"

// Stands in for core/clock.cpp under SimGrid, where only MPI knows the time.

namespace bsp::detail {

Nanoseconds now() noexcept {
  return std::llround(MPI_Wtime() * 1e9);
}

bool is_clock_simulated() {
  return true;
}

}  // namespace bsp::detail
