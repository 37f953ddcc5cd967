#pragma once

#include <source_location>
#include <type_traits>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

// Every collective takes its input as it is at the call, and ends the superstep as `sync` does. Its
// last argument may be a label. It throws UsageError if the ranks disagree on the call, the type,
// the root or a length that must be common. In the costs, n is the bytes of one rank's input.
// Values may be of any type that a Queue carries; see encoded.hpp for those that are not Sendable.
// A std::string is one value. A form that writes into its argument does not take a temporary.

namespace bsp {
namespace detail {

void broadcast(World& world, MutableBytes values, const ElementType& type, int root,
               const Site& site);

/// One value, though it is a range too.
template <class R>
concept RangeValue =
    String<R> || (Sendable<std::remove_cvref_t<R>> && !std::is_array_v<std::remove_cvref_t<R>>);

template <class R>
concept BroadcastInPlace = WritableSpan<R> && (Lasting<R> || !RangeValue<R>);

}  // namespace detail

/// Overwrites `values`, which is equally long on all ranks, with `root`'s. A std::string takes the
/// root's length too. For that and for a std::array, which are values as well, it returns a copy.
/// Cost: one superstep, h = (p - 1) n. From 8 KiB on, if p > 2: two, each with h < n + p elements.
template <detail::BroadcastInPlace R>
auto broadcast(World& world, R&& values, int root = 0,
               Site site = std::source_location::current()) {
  using T = ElementOf<R>;
  const auto elements = detail::result_span<R>(values);
  if constexpr (Sendable<T> && !detail::String<R>) {
    detail::broadcast(world, std::as_writable_bytes(elements), detail::element_type<T>(), root,
                      site);
  } else if constexpr (detail::is_sequence<std::remove_cvref_t<R>>) {
    // Its length travels too.
    detail::broadcast_values(world, std::span(&values, 1), root, site);
  } else {
    detail::broadcast_values(world, elements, root, site);
  }
  if constexpr (detail::RangeValue<R>) return values;
}

/// Returns `root`'s value, at the same cost.
template <class T>
  requires(!detail::BroadcastInPlace<T> && !detail::Dense<T>)
[[nodiscard]] std::remove_cvref_t<T> broadcast(World& world, T&& value, int root = 0,
                                               Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  broadcast(world, std::span(&result, 1), root, site);
  return result;
}

}  // namespace bsp
