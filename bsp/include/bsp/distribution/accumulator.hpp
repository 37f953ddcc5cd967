#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <utility>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// A type-erased operation that combines packed values into scattered elements.
struct Accumulator {
  /// Sets into[places[i]] = op(into[places[i]], values[i]). Neither need be aligned.
  void (*apply)(void* op, std::byte* into, std::span<const std::size_t> places,
                const std::byte* values) = nullptr;
  void* op = nullptr;
};

template <class T, class Op>
[[nodiscard]] Accumulator accumulator_for(Op& op) {
  return {[](void* erased, std::byte* into, std::span<const std::size_t> places,
             const std::byte* values) {
            Op& typed = *static_cast<Op*>(erased);
            for (const std::size_t place : places) {
              T element = load<T>(into + (place * sizeof(T)));
              const T value = load<T>(std::exchange(values, values + sizeof(T)));
              store<T>(into + (place * sizeof(T)), typed(element, value));
            }
          },
          static_cast<void*>(&op)};
}

/// Adds numbers, and arrays of them element by element.
struct ElementwisePlus {
  template <class T>
  [[nodiscard]] constexpr T operator()(T sum, const T& term) const {
    if constexpr (std::ranges::range<T>) {
      for (std::size_t i = 0; i < std::size(sum); ++i) sum[i] = (*this)(sum[i], term[i]);
    } else {
      sum = static_cast<T>(sum + term);
    }
    return sum;
  }
};

}  // namespace bsp::detail
