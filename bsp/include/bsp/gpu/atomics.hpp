#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/view.hpp>

/// \file
/// Atomic operations for kernels, on an element of a View or on a member of one.
///
///     [] BSP_KERNEL(std::size_t i, bsp::gpu::View<const int> key, bsp::gpu::View<int> bins) {
///       bsp::gpu::atomic_add(bins[key[i]], 1);
///     }
///
/// Each returns the value that it found. They are relaxed: they order no other access, so a thread
/// sees another's plain writes only in a later kernel. The threads take their turns in no fixed
/// order, so the last bits of a floating-point sum can differ from run to run.

namespace bsp::gpu {

/// An integer or floating-point type of 4 or 8 bytes.
template <class T>
concept Atomic = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

}  // namespace bsp::gpu

namespace bsp::detail {

#ifdef __CUDA_ARCH__
template <class T>
class AtomicElement {
 public:
  __device__ explicit AtomicElement(T& target) : target_(target) {}

  __device__ T load() const { return target_.load(relaxed); }
  __device__ T add(T term) const { return target_.fetch_add(term, relaxed); }
  __device__ T min(T value) const { return target_.fetch_min(value, relaxed); }
  __device__ T max(T value) const { return target_.fetch_max(value, relaxed); }
  __device__ T exchange(T value) const { return target_.exchange(value, relaxed); }
  __device__ T compare_exchange(T expected, T value) const {
    target_.compare_exchange_strong(expected, value, relaxed);
    return expected;
  }

 private:
  static constexpr auto relaxed = cuda::memory_order_relaxed;
  cuda::atomic_ref<T, cuda::thread_scope_device> target_;
};
#else
/// The emulated device runs one thread at a time.
template <class T>
class AtomicElement {
 public:
  explicit AtomicElement(T& target) : target_(target) {}

  [[nodiscard]] T load() const {
    if (active_touch_log != nullptr) log_atomic(&target_, false);
    return target_;
  }
  [[nodiscard]] T add(T term) const { return exchange(target_ + term); }
  [[nodiscard]] T min(T value) const { return exchange(value < target_ ? value : target_); }
  [[nodiscard]] T max(T value) const { return exchange(target_ < value ? value : target_); }
  [[nodiscard]] T exchange(T value) const {
    if (active_touch_log != nullptr) log_atomic(&target_, true);
    return std::exchange(target_, value);
  }
  [[nodiscard]] T compare_exchange(T expected, T value) const {
    return exchange(std::ranges::equal(bytes_of(target_), bytes_of(expected)) ? value : target_);
  }

 private:
  T& target_;
};
#endif

}  // namespace bsp::detail

namespace bsp::gpu {

/// Reads an element that other threads change by atomic operations.
template <Atomic T>
[[nodiscard]] BSP_KERNEL T atomic_load(const T& target) {
  return detail::AtomicElement<T>(const_cast<T&>(target)).load();
}

/// Adds `term` to `target`, and returns the value before.
template <Atomic T>
BSP_KERNEL T atomic_add(T& target, std::type_identity_t<T> term) {
  return detail::AtomicElement<T>(target).add(term);
}

/// Lowers `target` to `value` if that is less, and returns the value before.
template <Atomic T>
BSP_KERNEL T atomic_min(T& target, std::type_identity_t<T> value) {
  return detail::AtomicElement<T>(target).min(value);
}

/// Raises `target` to `value` if that is greater, and returns the value before.
template <Atomic T>
BSP_KERNEL T atomic_max(T& target, std::type_identity_t<T> value) {
  return detail::AtomicElement<T>(target).max(value);
}

/// Writes `value` to `target`, and returns the value before.
template <Atomic T>
BSP_KERNEL T atomic_exchange(T& target, std::type_identity_t<T> value) {
  return detail::AtomicElement<T>(target).exchange(value);
}

/// Writes `value` if `target` has the bits of `expected`. Either way it returns the value before.
template <Atomic T>
BSP_KERNEL T atomic_compare_exchange(T& target, std::type_identity_t<T> expected,
                                     std::type_identity_t<T> value) {
  return detail::AtomicElement<T>(target).compare_exchange(expected, value);
}

}  // namespace bsp::gpu
