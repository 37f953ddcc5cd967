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

/// Whether T is or contains a pointer or a view. Looks into arrays, pairs, tuples and optionals,
/// but cannot see the members of a struct.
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

/// A type that can be sent by copying its bytes: numbers, and structs, pairs and arrays of them.
///
///     struct Particle { double x, y, z; };
///     static_assert(bsp::Sendable<Particle>);
///     static_assert(!bsp::Sendable<std::string> && !bsp::Sendable<double*>);
///
/// Pointers, views and types that own memory are not Sendable. A pointer that is a member of a
/// struct is not detected, and is meaningless on another rank.
template <class T>
concept Sendable = std::is_object_v<T> && std::is_trivially_copy_constructible_v<T> &&
                   std::is_trivially_destructible_v<T> && !detail::holds_an_address<T>();

/// Any contiguous range of known size, such as a vector, a `std::span` or an array. This is what
/// "span" means in the comments of the other calls. Eigen's types are excluded first, since testing
/// some of them for being a range does not compile.
template <class R>
concept Span = !requires { std::remove_cvref_t<R>::RowsAtCompileTime; } &&
               std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

/// The type of a Span's elements, without `const`.
template <Span R>
using ElementOf = std::ranges::range_value_t<R>;

/// A Span whose elements are not const.
template <class R>
concept WritableSpan =
    Span<R> && !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

/// A Span of integers of any type up to the width of std::size_t, as for indices or counts.
template <class R>
concept IndexSpan =
    Span<R> && std::integral<ElementOf<R>> && sizeof(ElementOf<R>) <= sizeof(std::size_t);

namespace detail {

/// A range argument whose elements outlive the call: an lvalue, or a view. A view is recognised as
/// a borrowed range, or by having elements that are writable even when the range is const.
template <class R>
concept OutlivesCall =
    std::ranges::borrowed_range<R> || WritableSpan<const std::remove_cvref_t<R>&>;

/// Put and get for dense matrices. <bsp/interop/eigen.hpp> specialises it for Eigen's types.
template <class M>
struct DenseAccess {};

template <class M>
concept Dense = requires { typename DenseAccess<std::remove_cvref_t<M>>::Scalar; };

/// The run-time description of an element type, for code that is not a template.
struct ElementType {
  ElementType(const std::type_info& type, std::size_t size, std::size_t aligned_to);

  const std::type_info* info;
  std::size_t size_bytes;
  std::size_t alignment;
  /// A hash of the type and its size, equal in every process, to detect ranks that disagree.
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

/// A non-owning, type-erased view of indices of any integer type.
struct IndexList {
  template <IndexSpan R>
  explicit IndexList(const R& indices)
      : data(std::ranges::data(indices)),
        count(std::ranges::size(indices)),
        width_bytes(sizeof(ElementOf<R>)),
        is_signed(std::is_signed_v<ElementOf<R>>) {}

  /// A negative index wraps round to a huge one, which bounds checks then reject.
  [[nodiscard]] std::size_t operator[](std::size_t place) const;

  const void* data;
  std::size_t count;
  std::size_t width_bytes;
  bool is_signed;
};

}  // namespace detail
}  // namespace bsp
