#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

namespace bsp::detail {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

/// Reads a T from memory of any alignment.
template <class T>
[[nodiscard]] T load(const std::byte* from) {
  if constexpr (std::is_default_constructible_v<T>) {
    T value;
    std::memcpy(static_cast<void*>(&value), from, sizeof(T));
    return value;
  } else {
    alignas(T) std::array<std::byte, sizeof(T)> raw;
    std::memcpy(raw.data(), from, sizeof(T));
    return *reinterpret_cast<const T*>(raw.data());
  }
}

/// Writes a T to memory of any alignment, and returns the address after it.
template <class T>
std::byte* store(std::byte* to, const T& value) {
  std::memcpy(to, static_cast<const void*>(&value), sizeof(T));
  return to + sizeof(T);
}

/// Like memcpy, but also for an empty span with a null pointer. Returns the address after the copy.
inline std::byte* copy_bytes(std::byte* to, Bytes from) {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
  return to + from.size();
}

/// A view of the object representation of `value`, valid while `value` lives.
template <class T>
[[nodiscard]] Bytes bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class T>
[[nodiscard]] MutableBytes mutable_bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace bsp::detail
