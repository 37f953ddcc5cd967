#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include <bsp/gpu/detail/dispatch.hpp>

// The CUDA implementation of `launch`, `reduce` and `submit`. Errors are taken here, since a shared
// bsp has a copy of the CUDA runtime of its own, which does not see them.
namespace bsp::detail {

template <int Dimensions, class Body, class... Views>
__global__ void map_items(gpu::Shape origin, gpu::Shape items, unsigned rows_per_thread, Body body,
                          Views... views) {
  gpu::Shape at{(std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x,
                origin.y + (((blockIdx.y * blockDim.y) + threadIdx.y) * rows_per_thread),
                origin.z + (blockIdx.z * blockDim.z) + threadIdx.z};
  if (at.x >= items.x || (Dimensions > 1 && at.y >= items.y) || (Dimensions > 2 && at.z >= items.z))
    return;
  if (Dimensions > 1 && rows_per_thread == 2 && at.y + 1 < items.y) {
    call_at<Dimensions>(body, at, views...);
    ++at.y;
    call_at<Dimensions>(body, at, views...);
  } else {
    call_at<Dimensions>(body, at, views...);
  }
}

/// Reduces one value per thread over a block. All its threads must call it, and all get the result.
template <class T, class Op>
__device__ T fold_threads(const T& own, const Op& op) {
  __shared__ alignas(T) unsigned char room[reducing_threads * sizeof(T)];
  T* values = reinterpret_cast<T*>(room);
  __syncthreads();
  values[threadIdx.x] = own;
  __syncthreads();
  for (unsigned half = reducing_threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      values[threadIdx.x] = op(values[threadIdx.x], values[threadIdx.x + half]);
    __syncthreads();
  }
  return values[0];
}

/// Reduces all items into partials[0]. The block that finishes last combines the partial results of
/// all blocks, which saves a second launch.
template <int Dimensions, class T, class Op, class Body, class... Views>
__global__ void __launch_bounds__(reducing_threads)
    reduce_items(gpu::Shape items, T* partials, unsigned* finished_count, T identity, Op op,
                 Body body, Views... views) {
  T own = identity;
  const std::size_t count = items.x * items.y * items.z;
  for (std::size_t place = (blockIdx.x * reducing_threads) + threadIdx.x; place < count;
       place += gridDim.x * reducing_threads)
    own = op(own, call_at<Dimensions>(body, item_at<Dimensions>(place, items), views...));
  own = fold_threads(own, op);

  bool is_last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = own;
    __threadfence();
    is_last = atomicInc(finished_count, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (__syncthreads_or(is_last) == 0) return;
  own = identity;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += reducing_threads)
    own = op(own, partials[block]);
  own = fold_threads(own, op);
  if (threadIdx.x == 0) partials[0] = own;
}

/// Unlike a look at cudaGetLastError, this does not report what an earlier call has left there.
template <class... Parameters>
cudaError_t launch_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, gpu::Stream stream,
                          const std::type_identity_t<Parameters>&... arguments) {
  std::array<const void*, sizeof...(Parameters)> addresses{&arguments...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block,
                          const_cast<void**>(addresses.data()), 0, stream);
}

inline void note_result(Dispatch& dispatch, cudaError_t result) {
  if (result == cudaSuccess) return;
  dispatch.failure = cudaGetErrorString(result);
  // bsp reports this error, so the program must not find it again.
  static_cast<void>(cudaGetLastError());
}

template <class Function>
void count_registers(Dispatch& dispatch, Function* kernel) {
  cudaFuncAttributes attributes{};
  if (dispatch.registers == 0) return;
  note_result(dispatch, cudaFuncGetAttributes(&attributes, kernel));
  dispatch.registers = std::max(attributes.numRegs, 1);
}

template <int Dimensions, class Body, class... Views>
void map_on_gpu(Dispatch& dispatch, const Body& body, Views... views) {
  auto* kernel = map_items<Dimensions, Body, Views...>;
  count_registers(dispatch, kernel);
  const gpu::Shape items = dispatch.items;
  const dim3 block(dispatch.block.x, dispatch.block.y, dispatch.block.z);
  const std::size_t rows = std::size_t{block.y} * dispatch.rows_per_thread;
  // CUDA's limit on the blocks of a grid along y or z. Larger extents take several launches.
  constexpr std::size_t most = 65535;
  for (std::size_t z = 0; z < items.z; z += most * block.z) {
    for (std::size_t y = 0; y < items.y; y += most * rows) {
      const dim3 grid((items.x + block.x - 1) / block.x,
                      std::min(+most, (items.y - y + rows - 1) / rows),
                      std::min(+most, (items.z - z + block.z - 1) / block.z));
      note_result(dispatch, launch_kernel(kernel, grid, block, dispatch.stream, {0, y, z}, items,
                                          dispatch.rows_per_thread, body, views...));
    }
  }
}

template <int Dimensions, class T, class Op, class Body, class... Views>
void reduce_on_gpu(Dispatch& dispatch, const T& identity, const Op& op, const Body& body,
                   Views... views) {
  auto* kernel = reduce_items<Dimensions, T, Op, Body, Views...>;
  count_registers(dispatch, kernel);
  note_result(dispatch,
              launch_kernel(kernel, dispatch.block_count, reducing_threads, dispatch.stream,
                            dispatch.items, reinterpret_cast<T*>(dispatch.partials),
                            dispatch.finished_count, identity, op, body, views...));
}

/// A launch with <<<>>> reports only through the last error, so an earlier one is dropped first.
template <class Call>
void submit_to_gpu(Dispatch& dispatch, const Call& call) {
  static_cast<void>(cudaGetLastError());
  call();
  note_result(dispatch, cudaGetLastError());
}

}  // namespace bsp::detail
