#pragma once

#include <optional>
#include <source_location>
#include <type_traits>

#include <bsp/core/combiner.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

// Reductions and scans. broadcast.hpp says what holds for all collectives.
//
// `op` is associative, and need not commute: operands stay in rank order. Their grouping depends on
// p alone, so floating-point results have the same bits on every run. A span is combined element by
// element, in place, and is equally long on all ranks.
// Cost: one superstep, h = (p - 1) n. From 8 KiB on, if p > 2: two, each with h < n + p elements.

namespace bsp {
namespace detail {

template <class R, class Op>
concept ReducibleSpan = WritableSpan<R> && std::is_invocable_v<Op&, ElementOf<R>, ElementOf<R>>;

struct Operands {
  MutableBytes values;
  const ElementType& type;
  Combiner combiner;
};

template <class T, class Op>
[[nodiscard]] Operands operands(std::span<T> values, Op& op) {
  return {std::as_writable_bytes(values), element_type<T>(), combiner_for<T>(op)};
}

void all_reduce(World& world, const Operands& operands, const Site& site);
void reduce(World& world, const Operands& operands, int root, const Site& site);
/// Inclusive if `initial` is empty.
void scan(World& world, const Operands& operands, Bytes initial, const Site& site);

}  // namespace detail

/// Gives all ranks the combination of all ranks' values.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void all_reduce(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::all_reduce(world, detail::operands(detail::span_of(values), op), site);
}

template <class T, class Op>
  requires(!detail::ReducibleSpan<T, Op>)
[[nodiscard]] std::remove_cvref_t<T> all_reduce(World& world, T&& value, Op op,
                                                Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  detail::all_reduce(world, detail::operands(std::span(&result, 1), op), site);
  return result;
}

/// Gives it to `root` alone. The other ranks' spans stay as they are.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void reduce(World& world, R&& values, Op op, int root = 0,
            Site site = std::source_location::current()) {
  detail::reduce(world, detail::operands(detail::span_of(values), op), root, site);
}

template <class T, class Op>
  requires(!detail::ReducibleSpan<T, Op>)
[[nodiscard]] std::optional<std::remove_cvref_t<T>> reduce(
    World& world, T&& value, Op op, int root = 0, Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  detail::reduce(world, detail::operands(std::span(&result, 1), op), root, site);
  return world.rank() == root ? std::optional(result) : std::nullopt;
}

/// Gives each rank the combination of the values of ranks 0 up to itself.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void inclusive_scan(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::scan(world, detail::operands(detail::span_of(values), op), {}, site);
}

template <class T, class Op>
  requires(!detail::ReducibleSpan<T, Op>)
[[nodiscard]] std::remove_cvref_t<T> inclusive_scan(World& world, T&& value, Op op,
                                                    Site site = std::source_location::current()) {
  std::remove_cvref_t<T> result = value;
  detail::scan(world, detail::operands(std::span(&result, 1), op), {}, site);
  return result;
}

/// Gives each rank the combination of `initial`, which is the same on all, and the lower ranks'
/// values.
template <WritableSpan R, class Op>
void exclusive_scan(World& world, R&& values, const ElementOf<R>& initial, Op op,
                    Site site = std::source_location::current()) {
  detail::scan(world, detail::operands(detail::span_of(values), op),
               detail::bytes_of(ElementOf<R>(initial)), site);
}

template <Sendable T, class Op>
[[nodiscard]] T exclusive_scan(World& world, T value, std::type_identity_t<T> initial, Op op,
                               Site site = std::source_location::current()) {
  detail::scan(world, detail::operands(std::span(&value, 1), op), detail::bytes_of(initial), site);
  return value;
}

}  // namespace bsp
