#pragma once

#include <bsp/gpu/detail/host_kernels.hpp>
#ifdef __CUDACC__
#include <bsp/gpu/detail/cuda_kernels.cuh>
#endif

// Selects the CUDA or the emulated implementation of a launch, by which compiler reads this file.
// The inline namespaces give the two versions different symbols.
namespace bsp::detail {

#ifdef __CUDACC__
inline namespace by_nvcc {

inline constexpr bool compiles_for_gpu = true;

template <int Dimensions, class... Arguments>
void dispatch_map(Dispatch& dispatch, const Arguments&... arguments) {
  if (dispatch.stream != nullptr) return map_on_gpu<Dimensions>(dispatch, arguments...);
  map_on_host<Dimensions>(dispatch, arguments...);
}

template <int Dimensions, class... Arguments>
void dispatch_reduction(Dispatch& dispatch, const Arguments&... arguments) {
  if (dispatch.stream != nullptr) return reduce_on_gpu<Dimensions>(dispatch, arguments...);
  reduce_on_host<Dimensions>(dispatch, arguments...);
}

template <class Call>
void dispatch_submission(Dispatch& dispatch, const Call& call) {
  if (dispatch.stream != nullptr) return submit_to_gpu(dispatch, call);
  call();
}

}  // namespace by_nvcc
#else
inline namespace by_host_compiler {

inline constexpr bool compiles_for_gpu = false;

template <int Dimensions, class... Arguments>
void dispatch_map(Dispatch& dispatch, const Arguments&... arguments) {
  map_on_host<Dimensions>(dispatch, arguments...);
}

template <int Dimensions, class... Arguments>
void dispatch_reduction(Dispatch& dispatch, const Arguments&... arguments) {
  reduce_on_host<Dimensions>(dispatch, arguments...);
}

template <class Call>
void dispatch_submission(Dispatch& /*dispatch*/, const Call& call) {
  call();
}

}  // namespace by_host_compiler
#endif

}  // namespace bsp::detail
