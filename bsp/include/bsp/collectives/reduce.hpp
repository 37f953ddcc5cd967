#pragma once

#include <source_location>
#include <type_traits>

#include <bsp/core/combiner.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {
namespace detail {

template <class R, class Op>
concept ReducibleSpan = WritableSpan<R> && std::is_invocable_v<Op&, ElementOf<R>, ElementOf<R>>;

void all_reduce(World& world, MutableBytes values, const ElementType& type, Combiner combiner,
                const Site& site);

}  // namespace detail

/// Combines every rank's `value` with the associative `op`, in rank order, and gives all the
/// result. The grouping depends on p alone, so floating-point results have the same bits on every
/// run. Ends the superstep, as `sync` does. Cost: one superstep, h = (p - 1) * sizeof(T).
template <class T, class Op>
  requires(!detail::ReducibleSpan<T, Op>)
[[nodiscard]] std::remove_cvref_t<T> all_reduce(World& world, T&& value, Op op,
                                                Site site = std::source_location::current()) {
  using Value = std::remove_cvref_t<T>;
  Value result = value;
  detail::all_reduce(world, detail::mutable_bytes_of(result), detail::element_type<Value>(),
                     detail::combiner_for<Value>(op), site);
  return result;
}

/// Likewise for each element of `values`, in place. It is equally long on all ranks.
/// Cost: one superstep, h = (p - 1) * its bytes.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void all_reduce(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::all_reduce(world, std::as_writable_bytes(detail::span_of(values)),
                     detail::element_type<ElementOf<R>>(), detail::combiner_for<ElementOf<R>>(op),
                     site);
}

}  // namespace bsp
