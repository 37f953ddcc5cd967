#include "gpu/driver/cuda_library.hpp"

#include <cstdint>

#include <dlfcn.h>

namespace bsp::detail {
namespace {

/// Null unless the driver is loaded. Whoever has loaded it keeps it.
template <class Function>
Function* cuda_driver_function(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  auto* function = reinterpret_cast<Function*>(dlsym(library, name));
  dlclose(library);
  return function;
}

}  // namespace

std::optional<bool> has_cuda_context() {
  auto* get_current = cuda_driver_function<int(void**)>("cuCtxGetCurrent");
  if (get_current == nullptr) return std::nullopt;
  void* context = nullptr;
  return get_current(&context) == 0 && context != nullptr;
}

bool is_gpu_memory(const void* address) {
  // The values of CUpointer_attribute and CUmemorytype in cuda.h.
  constexpr int memory_type = 2;
  constexpr int is_managed = 8;
  constexpr unsigned on_device = 2;
  auto* get = cuda_driver_function<int(void*, int, std::uintptr_t)>("cuPointerGetAttribute");
  const auto attribute = [&](int which) {
    unsigned value = 0;
    return get(&value, which, reinterpret_cast<std::uintptr_t>(address)) == 0 ? value : 0;
  };
  return get != nullptr && attribute(memory_type) == on_device && attribute(is_managed) == 0;
}

}  // namespace bsp::detail
