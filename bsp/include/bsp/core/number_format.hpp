#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <vector>

namespace bsp::detail {

/// How a file describes the values of a C++ type to other programs.
struct NumberFormat {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real, complex };

  Kind kind = Kind::unsigned_integer;
  /// The size of one number.
  std::size_t number_bytes = 1;
  /// The extents of a value that is an array of numbers. Any other struct is an array of its bytes.
  std::vector<std::size_t> shape{};

  bool operator==(const NumberFormat&) const = default;
};

template <class T>
concept IeeeNumber = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept ComplexNumber = IeeeNumber<typename T::value_type> && requires(const T& value) {
  value.real();
  value.imag();
} && sizeof(T) == 2 * sizeof(typename T::value_type);

/// A C array or a std::array.
template <class T>
concept FixedArray = std::is_bounded_array_v<T> ||
                     (std::ranges::contiguous_range<T> && requires { std::tuple_size<T>::value; });

/// Whether all bytes of a T belong to its value, so that equal values have equal bytes.
template <class T>
[[nodiscard]] consteval bool has_no_padding() {
  if constexpr (FixedArray<T>) {
    return has_no_padding<std::ranges::range_value_t<T>>();
  } else {
    return IeeeNumber<T> || ComplexNumber<T> || std::has_unique_object_representations_v<T>;
  }
}

template <class T>
[[nodiscard]] NumberFormat number_format() {
  using enum NumberFormat::Kind;
  if constexpr (std::is_enum_v<T>) {
    return number_format<std::underlying_type_t<T>>();
  } else if constexpr (std::integral<T> && sizeof(T) <= sizeof(std::uint64_t)) {
    // Whether char has a sign depends on the processor, and the file must not.
    return {std::is_signed_v<T> && !std::same_as<T, char> ? signed_integer : unsigned_integer,
            sizeof(T)};
  } else if constexpr (IeeeNumber<T> || ComplexNumber<T>) {
    return {IeeeNumber<T> ? real : complex, sizeof(T)};
  } else if constexpr (FixedArray<T>) {
    using Element = std::ranges::range_value_t<T>;
    NumberFormat format = number_format<Element>();
    format.shape.insert(format.shape.begin(), sizeof(T) / sizeof(Element));
    return format;
  } else {
    return {unsigned_integer, 1, {sizeof(T)}};
  }
}

}  // namespace bsp::detail
