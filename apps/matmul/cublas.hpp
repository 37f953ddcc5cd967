#pragma once

#include <functional>

#include <bsp/gpu/kernel.hpp>

namespace apps::matmul {

/// Enqueues C += A B on the stream. A is m x k, B is k x n, and all are stored in column-major
/// order.
using Gemm = std::function<void(bsp::gpu::Stream stream, int m, int n, int k, const double* a,
                                const double* b, double* c)>;

/// Returns a Gemm for the calling thread's current GPU. Throws if cuBLAS cannot be loaded.
[[nodiscard]] Gemm open_cublas();

}  // namespace apps::matmul
