#pragma once

#include <memory>
#include <span>

#include <mpi.h>

#include "bench/harness/timing.hpp"

namespace apps::bench {

/// An array of doubles on every rank, for one-sided MPI with fences.
class Window {
 public:
  /// Collective: create a window in memory that MPI allocates, or over the caller's. The result is
  /// null if this MPI does not support such a window for these ranks.
  [[nodiscard]] static std::unique_ptr<Window> allocate(std::size_t count);
  [[nodiscard]] static std::unique_ptr<Window> over(std::span<double> memory);

  Window(MPI_Win handle, std::span<double> memory) : handle_(handle), memory_(memory) { fence(); }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() = default;

  /// Frees the window. This is collective, so the destructor does not do it.
  void close() { check_mpi(MPI_Win_free(&handle_)); }

  [[nodiscard]] std::span<double> memory() const { return memory_; }
  void fence() const { check_mpi(MPI_Win_fence(0, handle_)); }

  void put(int rank, std::size_t index, std::span<const double> values) const {
    const auto count = static_cast<int>(values.size());
    check_mpi(MPI_Put(values.data(), count, MPI_DOUBLE, rank, static_cast<MPI_Aint>(index), count,
                      MPI_DOUBLE, handle_));
  }
  void get(int rank, std::size_t index, double& into) const {
    check_mpi(
        MPI_Get(&into, 1, MPI_DOUBLE, rank, static_cast<MPI_Aint>(index), 1, MPI_DOUBLE, handle_));
  }

 private:
  MPI_Win handle_;
  std::span<double> memory_;
};

}  // namespace apps::bench
