#pragma once

#include <algorithm>

#include <bsp/gpu/detail/dispatch.hpp>

// The CUDA implementation of `launch` and `reduce`. The caller checks cudaGetLastError.
namespace bsp::detail {

template <int Dimensions, class Body, class... Views>
__global__ void map_items(gpu::Shape origin, gpu::Shape items, Body body, Views... views) {
  const gpu::Shape at{(std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x,
                      origin.y + (blockIdx.y * blockDim.y) + threadIdx.y,
                      origin.z + (blockIdx.z * blockDim.z) + threadIdx.z};
  if (at.x < items.x && (Dimensions < 2 || at.y < items.y) && (Dimensions < 3 || at.z < items.z))
    call_at<Dimensions>(body, at, views...);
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

template <class Function>
void count_registers(Dispatch& dispatch, Function* kernel) {
  cudaFuncAttributes attributes{};
  if (dispatch.registers > 0 && cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess)
    dispatch.registers = std::max(attributes.numRegs, 1);
}

template <int Dimensions, class Body, class... Views>
void map_on_gpu(Dispatch& dispatch, const Body& body, Views... views) {
  count_registers(dispatch, map_items<Dimensions, Body, Views...>);
  const gpu::Shape items = dispatch.items;
  const dim3 block(dispatch.block.x, dispatch.block.y, dispatch.block.z);
  // CUDA's limit on the blocks of a grid along y or z. Larger extents take several launches.
  constexpr std::size_t most = 65535;
  for (std::size_t z = 0; z < items.z; z += most * block.z) {
    for (std::size_t y = 0; y < items.y; y += most * block.y) {
      const dim3 grid((items.x + block.x - 1) / block.x,
                      std::min(+most, (items.y - y + block.y - 1) / block.y),
                      std::min(+most, (items.z - z + block.z - 1) / block.z));
      map_items<Dimensions>
          <<<grid, block, 0, dispatch.stream>>>(gpu::Shape{0, y, z}, items, body, views...);
    }
  }
}

template <int Dimensions, class T, class Op, class Body, class... Views>
void reduce_on_gpu(Dispatch& dispatch, const T& identity, const Op& op, const Body& body,
                   Views... views) {
  count_registers(dispatch, reduce_items<Dimensions, T, Op, Body, Views...>);
  reduce_items<Dimensions><<<dispatch.block_count, reducing_threads, 0, dispatch.stream>>>(
      dispatch.items, reinterpret_cast<T*>(dispatch.partials), dispatch.finished_count, identity,
      op, body, views...);
}

}  // namespace bsp::detail
