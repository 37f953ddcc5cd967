#pragma once

#include <functional>

#include <bsp/gpu/kernel.hpp>

namespace apps::matmul {

/// Queues C += A B on the stream, for A of m x k and B of k x n, all by columns.
using Gemm = std::function<void(bsp::gpu::Stream stream, int m, int n, int k, const double* a,
                                const double* b, double* c)>;

/// For the calling thread's GPU. Throws if cuBLAS cannot be loaded.
[[nodiscard]] Gemm open_cublas();

}  // namespace apps::matmul
