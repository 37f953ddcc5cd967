#include <memory>
#include <stdexcept>
#include <string>

#include <cublas_v2.h>
#include <dlfcn.h>

#include "matmul/cublas.hpp"

// cuBLAS takes hundreds of megabytes, so it is loaded only by a run that has a GPU.
namespace apps::matmul {
namespace {

void* load_library() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  for (const std::string& path : {name, BSP_CUDA_LIBRARIES "/" + name}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW)) return library;
  }
  throw std::runtime_error("cannot load " + name + "; add its folder to LD_LIBRARY_PATH");
}

/// Looks up a cuBLAS function, and returns a wrapper that throws if a call fails.
template <class Function>
auto checked(void* library, const char* name) {
  auto* function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(std::string("cuBLAS has no ") + name);
  return [function, name](auto... arguments) {
    const cublasStatus_t status = function(arguments...);
    if (status != CUBLAS_STATUS_SUCCESS)
      throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status));
  };
}

}  // namespace

Gemm open_cublas() {
  void* library = load_library();
  const auto set_stream = checked<decltype(cublasSetStream_v2)>(library, "cublasSetStream_v2");
  const auto gemm = checked<decltype(cublasDgemm_v2)>(library, "cublasDgemm_v2");
  auto* destroy = reinterpret_cast<decltype(cublasDestroy_v2)*>(dlsym(library, "cublasDestroy_v2"));
  cublasHandle_t made = nullptr;
  checked<decltype(cublasCreate_v2)>(library, "cublasCreate_v2")(&made);
  const std::shared_ptr<cublasContext> handle(made, destroy);
  return [=](bsp::gpu::Stream stream, int m, int n, int k, const double* a, const double* b,
             double* c) {
    const double one = 1;
    set_stream(handle.get(), stream);
    gemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &one, c, m);
  };
}

}  // namespace apps::matmul
