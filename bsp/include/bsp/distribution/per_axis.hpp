#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>

namespace bsp {

/// A setting with a value for each of D axes. Give one for all of them, or all D.
///
///     const bsp::PerAxis<bool, 3> all = true;
///     const bsp::PerAxis<bool, 3> some = {true, true, false};
///     const bool wraps = some[2];  // false
template <class T, std::size_t D>
struct PerAxis : std::array<T, D> {
  /// An integer of any width may stand for a number, but no fraction for an integer.
  template <class Value>
  static constexpr bool takes =
      std::integral<Value> || (std::floating_point<Value> && std::floating_point<T>);

  /// Gives every axis the same value.
  template <class Value>
    requires(D > 1 && takes<Value>)
  constexpr PerAxis(Value value) : std::array<T, D>{} {
    this->fill(static_cast<T>(value));
  }
  /// Takes one value for each axis, as in `{64, 64, 128}`.
  template <class... Values>
    requires(sizeof...(Values) == D && (takes<Values> && ...))
  constexpr PerAxis(Values... values) : std::array<T, D>{static_cast<T>(values)...} {}
  /// Takes one value for each axis from an array, such as `Grid::size` returns.
  template <class Value>
    requires takes<Value>
  constexpr PerAxis(const std::array<Value, D>& values) : std::array<T, D>{} {
    for (std::size_t axis = 0; axis < D; ++axis) (*this)[axis] = static_cast<T>(values[axis]);
  }
};

}  // namespace bsp
