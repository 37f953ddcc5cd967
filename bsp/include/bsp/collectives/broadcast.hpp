#pragma once

#include <source_location>
#include <type_traits>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

/// \file
/// Broadcasts, and the rules for all collectives.
///
///     const int n = bsp::broadcast(world, world.rank() == 0 ? 1000 : 0);  // rank 0's value
///     std::vector<double> x(n, world.rank());
///     bsp::broadcast(world, x, world.size() - 1);  // overwrites x with the last rank's
///
/// These rules hold for every collective, including those of reduce.hpp and exchange.hpp:
///
/// - All ranks of the World call it. It ends the superstep as `World::sync` does, so it also
///   delivers pending requests, and it can fail in the same ways.
/// - It takes its input as it is at the call, and writes its result after those requests. It keeps
///   no reference to an argument. Its last argument may be a label; see Site.
/// - It throws UsageError if `root` does not exist, or if the ranks disagree on the call, the type,
///   the root or a length that must be common.
/// - Values may be of any type that a Queue carries, and a `std::string` is one value. A type that
///   is not Sendable is serialized, and always takes a single superstep.
/// - A form that writes into its argument does not compile for a temporary container.
/// - In the costs, n is the size of one rank's input, serialized if need be.

namespace bsp {
namespace detail {

void broadcast(World& world, MutableBytes values, const ElementType& type, int root,
               const Site& site);

/// A range that can also be treated as a single value: a string, or a std::array of Sendables.
template <class R>
concept RangeValue =
    String<R> || (Sendable<std::remove_cvref_t<R>> && !std::is_array_v<std::remove_cvref_t<R>>);

template <class R>
concept BroadcastInPlace = WritableSpan<R> && (OutlivesCall<R> || !RangeValue<R>);

}  // namespace detail

/// Overwrites `values` with `root`'s. The length must be equal on all ranks, except that a
/// `std::string`, or a `std::vector` of elements that are not Sendable, is resized to the root's.
/// For a `std::string` or a `std::array` of Sendables it also returns a copy; otherwise it returns
/// nothing.
///
/// Cost: one superstep with `h = (p - 1) n`. From 8 KiB on, if `p > 2`: two supersteps, each with
/// `h = (p - 1) ceil(n / p)`.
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

/// Returns `root`'s value on every rank, and leaves the argument unchanged.
///
/// Cost: that of a span of one element.
template <class T>
  requires(!detail::BroadcastInPlace<T> && !detail::Dense<T>)
[[nodiscard]] std::remove_cvref_t<T> broadcast(World& world, T&& value, int root = 0,
                                               Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  broadcast(world, std::span(&result, 1), root, site);
  return result;
}

}  // namespace bsp
