#pragma once

#include <cstddef>
#include <type_traits>

/// Marks a kernel's body, and every function that it calls.
#ifdef __CUDACC__
#define BSP_KERNEL __host__ __device__
#else
#define BSP_KERNEL
#endif

namespace bsp::detail {
[[noreturn]] void throw_outside_view(std::size_t index, std::size_t size);
}

namespace bsp::gpu {

/// Elements on the device, as a kernel sees them. The first of the range has index 0.
template <class T>
class View {
 public:
  BSP_KERNEL View(T* data, std::size_t size) : data_(data), size_(size) {}

  template <class Writable>
    requires std::is_same_v<T, const Writable>
  BSP_KERNEL View(View<Writable> other) : View(other.data(), other.size()) {}

  /// Only the emulated device checks the index.
  BSP_KERNEL T& operator[](std::size_t index) const {
#ifndef __CUDA_ARCH__
    if (index >= size_) detail::throw_outside_view(index, size_);
#endif
    return data_[index];
  }

  [[nodiscard]] BSP_KERNEL T* data() const { return data_; }
  [[nodiscard]] BSP_KERNEL std::size_t size() const { return size_; }

 private:
  T* data_;
  std::size_t size_;
};

}  // namespace bsp::gpu
