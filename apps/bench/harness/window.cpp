#include "bench/harness/window.hpp"

namespace apps::bench {
namespace {

/// Runs an MPI call with errors returned instead of fatal, and tells whether it succeeded.
template <class Call>
bool succeeds(Call call) {
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  const int result = call();
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
  return result == MPI_SUCCESS;
}

}  // namespace

std::unique_ptr<Window> Window::allocate(std::size_t count) {
  MPI_Win handle = MPI_WIN_NULL;
  double* memory = nullptr;
  // In MPICH 4.0.2 a put goes to the wrong address unless window sizes are multiples of 16 bytes.
  const std::size_t even_count = count + (count % 2);
  const bool is_made = succeeds([&] {
    return MPI_Win_allocate(static_cast<MPI_Aint>(even_count * sizeof(double)), sizeof(double),
                            MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &handle);
  });
  return is_made ? std::make_unique<Window>(handle, std::span(memory, count)) : nullptr;
}

std::unique_ptr<Window> Window::over(std::span<double> memory) {
  MPI_Win handle = MPI_WIN_NULL;
  const bool is_made = succeeds([&] {
    return MPI_Win_create(memory.data(), static_cast<MPI_Aint>(memory.size_bytes()), sizeof(double),
                          MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
  });
  return is_made ? std::make_unique<Window>(handle, memory) : nullptr;
}

}  // namespace apps::bench
