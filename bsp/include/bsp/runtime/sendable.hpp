#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace bsp {
namespace detail {

/// Looks into arrays, pairs, tuples and optionals. A struct's members cannot be seen.
template <class T>
[[nodiscard]] consteval bool holds_an_address() {
  if constexpr (std::is_pointer_v<T> || std::ranges::view<T>) {
    return true;
  } else if constexpr (std::is_array_v<T>) {
    return holds_an_address<std::remove_extent_t<T>>();
  } else if constexpr (requires { requires !std::same_as<typename T::value_type, T>; }) {
    return holds_an_address<std::remove_cv_t<typename T::value_type>>();
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    return []<std::size_t... Place>(std::index_sequence<Place...>) {
      return (holds_an_address<std::remove_cv_t<std::tuple_element_t<Place, T>>>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return false;
  }
}

}  // namespace detail

/// A type whose bytes are its value on another rank too: numbers, and structs, pairs and arrays of
/// them. Pointers and views are not, nor is anything that owns memory.
template <class T>
concept Sendable = std::is_object_v<T> && std::is_trivially_copy_constructible_v<T> &&
                   std::is_trivially_destructible_v<T> && !detail::holds_an_address<T>();

/// Any contiguous range: a vector, a std::span, an array. Not Eigen's types, for some of which the
/// mere question does not compile.
template <class R>
concept Span = !requires { std::remove_cvref_t<R>::RowsAtCompileTime; } &&
               std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

template <Span R>
using ElementOf = std::ranges::range_value_t<R>;

template <class R>
concept WritableSpan =
    Span<R> && !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

template <class R>
concept IndexSpan =
    Span<R> && std::integral<ElementOf<R>> && sizeof(ElementOf<R>) <= sizeof(std::size_t);

namespace detail {

/// Its elements are still there after the call: it has a name, or only refers to them, and then
/// they can be written through a constant one too.
template <class R>
concept Lasting = std::ranges::borrowed_range<R> || WritableSpan<const std::remove_cvref_t<R>&>;

/// <bsp/interop/eigen.hpp> specialises it for Eigen's dense types.
template <class M>
struct DenseAccess {};

template <class M>
concept Dense = requires { typename DenseAccess<std::remove_cvref_t<M>>::Scalar; };

/// What compiled code knows of a T.
struct ElementType {
  ElementType(const std::type_info& type, std::size_t size, std::size_t aligned_to);

  const std::type_info* info;
  std::size_t size_bytes;
  std::size_t alignment;
  /// The same in every process.
  std::uint32_t signature;
};

template <class T>
[[nodiscard]] const ElementType& describe_type() {
  static const ElementType type(typeid(T), sizeof(T), alignof(T));
  return type;
}

template <class T>
[[nodiscard]] const ElementType& element_type() {
  static_assert(
      Sendable<T>,
      "here bsp sends a value as its bytes, so the type must be trivially copyable and must "
      "not be a pointer or a view; a Var or a Queue carries more");
  return describe_type<T>();
}

template <Span R>
[[nodiscard]] auto span_of(R& range) {
  return std::span(std::ranges::data(range), static_cast<std::size_t>(std::ranges::size(range)));
}

/// Indices of any integer type.
struct IndexList {
  template <IndexSpan R>
  explicit IndexList(const R& indices)
      : data(std::ranges::data(indices)),
        count(std::ranges::size(indices)),
        width_bytes(sizeof(ElementOf<R>)),
        is_signed(std::is_signed_v<ElementOf<R>>) {}

  /// A negative one wraps to a huge one.
  [[nodiscard]] std::size_t operator[](std::size_t place) const;

  const void* data;
  std::size_t count;
  std::size_t width_bytes;
  bool is_signed;
};

}  // namespace detail
}  // namespace bsp
