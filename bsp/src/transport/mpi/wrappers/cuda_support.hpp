#pragma once

namespace bsp::detail {

/// Whether the running MPI library takes pointers to device memory. In doubt it is false, since a
/// library that does not would crash on one. Call it once CUDA is in use.
[[nodiscard]] bool is_mpi_cuda_aware();

}  // namespace bsp::detail
