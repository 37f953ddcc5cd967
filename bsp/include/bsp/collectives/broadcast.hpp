#pragma once

#include <source_location>
#include <type_traits>

#include <bsp/collectives/encoded.hpp>
#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

// Every collective takes its input as it is at the call, and ends the superstep as `sync` does. Its
// last argument may be a label. It throws UsageError if the ranks disagree on the call, the type,
// the root or a length that must be common. In the costs, n is the bytes of one rank's input.
// Values may be of any type that a Queue carries; see encoded.hpp for those that are not Sendable.

namespace bsp {
namespace detail {

void broadcast(World& world, MutableBytes values, const ElementType& type, int root,
               const Site& site);

}  // namespace detail

/// Overwrites `values`, which is equally long on all ranks, with `root`'s. For a std::array, which
/// is a value too, it also returns a copy. Cost: one superstep, h = (p - 1) n. From 8 KiB on, if p
/// > 2: two, each with h < n + p elements.
template <WritableSpan R>
auto broadcast(World& world, R&& values, int root = 0,
               Site site = std::source_location::current()) {
  using Range = std::remove_cvref_t<R>;
  using T = ElementOf<R>;
  if constexpr (Sendable<T>) {
    detail::broadcast(world, std::as_writable_bytes(detail::span_of(values)),
                      detail::element_type<T>(), root, site);
    if constexpr (Sendable<Range> && !std::is_array_v<Range>) return values;
  } else if constexpr (detail::is_sequence<Range>) {
    // Its length travels too.
    detail::broadcast_values(world, std::span(&values, 1), root, site);
  } else {
    detail::broadcast_values(world, detail::span_of(values), root, site);
  }
}

/// Returns `root`'s value, at the same cost.
template <class T>
  requires(!WritableSpan<T> && !detail::Dense<T>)
[[nodiscard]] std::remove_cvref_t<T> broadcast(World& world, T&& value, int root = 0,
                                               Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  broadcast(world, std::span(&result, 1), root, site);
  return result;
}

}  // namespace bsp
