#include "transport/mpi/wrappers/cuda_support.hpp"

#include <dlfcn.h>

#include <bsp/core/version.hpp>

// All is looked up as the program runs, which may be with another build of its MPI than it was
// compiled with.
namespace bsp::detail {
namespace {

bool is_loaded(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// Open MPI 4 only reports how it was built. Its support may be switched off, as in conda-forge's
/// package, or its messages may go through a UCX that has none.
bool has_open_mpi_4_kept_its_support() {
  const auto* is_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  return is_on != nullptr && *is_on && (!is_loaded("libucp.so.0") || is_loaded("libuct_cuda.so.0"));
}

}  // namespace

bool is_mpi_cuda_aware() {
  // An extension that Open MPI and MPICH have.
  auto* query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  if (query == nullptr || query() != 1) return false;
  return !mpi_library().starts_with("Open MPI v4.") || has_open_mpi_4_kept_its_support();
}

}  // namespace bsp::detail
