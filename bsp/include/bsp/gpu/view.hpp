#pragma once

/// \file
/// What a kernel's body is written with: the macro `BSP_KERNEL`, and the View of an array.

#include <array>
#include <cstddef>
#include <type_traits>
#ifdef __CUDACC__
#include <complex>
#endif

#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0
#error \
    "nvcc 12.0 silently drops the fields after a skipped one from {.a = 1, .c = 3}; use 12.1 or later"
#endif

/// Marks a kernel's body, and every function that it calls.
///
/// nvcc allows no kernel lambda inside a generic lambda, a constructor or a private function. A
/// struct with a `BSP_KERNEL` call operator can be launched from anywhere.
///
/// nvcc silently drops arithmetic on `std::complex`, so a kernel that touches such an element does
/// not compile; use `cuda::std::complex`. bsp cannot see one in a struct or a local variable.
#ifdef __CUDACC__
#define BSP_KERNEL __host__ __device__
#else
#define BSP_KERNEL
#endif

/// For internal use. It names an inline namespace for templates that nvcc and the host's compiler
/// turn into different code, so that the linker does not take one for the other.
#ifdef __CUDACC__
#define BSP_BY_COMPILER by_nvcc
#else
#define BSP_BY_COMPILER by_host_compiler
#endif

namespace bsp::detail {

template <class T>
inline constexpr bool is_miscompiled = false;
#ifdef __CUDACC__
template <class T>
inline constexpr bool is_miscompiled<std::complex<T>> = true;
template <class T, std::size_t N>
inline constexpr bool is_miscompiled<std::array<T, N>> = is_miscompiled<T>;
#endif

/// Call it where a kernel is given values of type T.
template <class T>
constexpr void require_kernel_type() {
  static_assert(!is_miscompiled<std::remove_const_t<T>>,
                "nvcc drops arithmetic on std::complex from a kernel, without a warning; use "
                "cuda::std::complex, which has the same layout");
}

[[noreturn]] void throw_outside_view(std::size_t index, std::size_t size);

/// Set while the emulated device watches what each thread of a kernel touches.
class TouchLog;
extern constinit thread_local TouchLog* active_touch_log;
[[gnu::cold]] void log_touch(const void* element);
[[gnu::cold]] void log_atomic(const void* address, bool writes);
}  // namespace bsp::detail

namespace bsp::gpu {

/// A non-owning span of device memory, which a kernel's body receives for each access.
///
///     bsp::gpu::Array<double> x(device, 100);
///     device.launch({}, 10, bsp::gpu::update(x, 90, 10),  // v[0] is element 90 of x
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<double> v) { v[i] += 1; });
///
/// Index 0 is the first element of the accessed range. A View is valid only during the kernel.
template <class T>
class View {
 public:
  /// Views `size` elements from `data` on, as for a part of another View.
  BSP_KERNEL View(T* data, std::size_t size) : data_(data), size_(size) {}

  /// Converts a writable View to a read-only one.
  template <class Writable>
    requires std::is_same_v<T, const Writable>
  BSP_KERNEL View(View<Writable> other) : View(other.data(), other.size()) {}

  /// The element at `index`. On the emulated device an index out of range is a kernel fault. A real
  /// GPU does not check it.
  BSP_KERNEL T& operator[](std::size_t index) const {
    detail::require_kernel_type<T>();
#ifndef __CUDA_ARCH__
    if (index >= size_) detail::throw_outside_view(index, size_);
    if (detail::active_touch_log != nullptr) detail::log_touch(data_ + index);
#endif
    return data_[index];
  }

  /// The device address of element 0. Accesses through it escape the emulated device's checks.
  [[nodiscard]] BSP_KERNEL T* data() const { return data_; }
  /// The number of elements in the accessed range, not in the whole array.
  [[nodiscard]] BSP_KERNEL std::size_t size() const { return size_; }

 private:
  T* data_;
  std::size_t size_;
};

}  // namespace bsp::gpu
