#pragma once

#include <optional>
#include <source_location>
#include <type_traits>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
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

/// A rival to a lambda's call operator, which is the better match unless the lambda takes a
/// reference. Then the call is ambiguous, and either way the lambda's body is not compiled.
template <class Lambda, class T>
struct WithRival : Lambda {
  using Lambda::operator();
  void operator()(const volatile T& left, const volatile T& right);
};

/// Such as [](const auto& a, const auto& b) {...}. Function objects like std::plus are aggregates.
template <class Op, class T>
concept GenericOnReferences =
    std::is_class_v<Op> && !std::is_aggregate_v<Op> && !std::is_final_v<Op> &&
    !requires { &Op::operator(); } && !std::is_invocable_v<WithRival<Op, T>&, T&, T&>;

/// `op` may be meant for the elements of the vector or for all of it, and to try either on a
/// generic lambda that is meant for the other is an error inside it.
template <class R, class Op>
concept UnclearOperands = Values<R> && WritableSpan<R> && is_sequence<std::remove_cvref_t<R>> &&
                          GenericOnReferences<Op, ElementOf<R>>;

template <class R, class Op>
concept ReducibleSpan = Values<R> && WritableSpan<R> && !UnclearOperands<R, Op> &&
                        std::is_invocable_v<Op&, ElementOf<R>, ElementOf<R>>;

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

template <class T, class Op>
void all_reduce_span(World& world, std::span<T> values, Op& op, const Site& site) {
  if constexpr (Sendable<T>) {
    detail::all_reduce(world, operands(values, op), site);
  } else {
    combine_values<T>(world, Collective::all_reduce, values, op, 0, world.size(), nullptr, site);
  }
}

template <class T, class Op>
void reduce_span(World& world, std::span<T> values, Op& op, int root, const Site& site) {
  if constexpr (Sendable<T>) {
    detail::reduce(world, operands(values, op), root, site);
  } else {
    combine_values<T>(world, Collective::reduce, values, op, root,
                      world.rank() == root ? world.size() : 0, nullptr, site);
  }
}

/// Inclusive if `initial` is null.
template <class T, class Op>
void scan_span(World& world, std::span<T> values, Op& op, const std::type_identity_t<T>* initial,
               const Site& site) {
  if constexpr (Sendable<T>) {
    detail::scan(world, operands(values, op), initial != nullptr ? bytes_of(*initial) : Bytes(),
                 site);
  } else {
    combine_values<T>(world, Collective::scan, values, op, 0,
                      world.rank() + (initial == nullptr ? 1 : 0), initial, site);
  }
}

template <class T, class Op>
concept ReducibleValue = !ReducibleSpan<T, Op> && !Dense<T>;

/// Returns a copy of `value` after `combine` has been given it as a span of one.
template <class Op, class T, class Combine>
[[nodiscard]] std::remove_cvref_t<T> combined_copy(T&& value, Combine combine) {
  static_assert(!UnclearOperands<T, Op>,
                "a lambda with auto& parameters could combine whole vectors or their elements; "
                "name the parameters' type, or pass std::span(values) for element by element");
  std::remove_cvref_t<T> result = value;
  if constexpr (!UnclearOperands<T, Op>) combine(std::span(&result, 1));
  return result;
}

}  // namespace detail

/// Gives all ranks the combination of all ranks' values.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void all_reduce(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::all_reduce_span(world, detail::result_span<R>(values), op, site);
}

template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::remove_cvref_t<T> all_reduce(World& world, T&& value, Op op,
                                                Site site = std::source_location::current()) {
  return detail::combined_copy<Op>(
      value, [&](auto one) { detail::all_reduce_span(world, one, op, site); });
}

/// Gives it to `root` alone. The other ranks' spans stay as they are.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void reduce(World& world, R&& values, Op op, int root = 0,
            Site site = std::source_location::current()) {
  detail::reduce_span(world, detail::result_span<R>(values), op, root, site);
}

template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::optional<std::remove_cvref_t<T>> reduce(
    World& world, T&& value, Op op, int root = 0, Site site = std::source_location::current()) {
  auto result = detail::combined_copy<Op>(
      value, [&](auto one) { detail::reduce_span(world, one, op, root, site); });
  return world.rank() == root ? std::make_optional(std::move(result)) : std::nullopt;
}

/// Gives each rank the combination of the values of ranks 0 up to itself.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void inclusive_scan(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::scan_span(world, detail::result_span<R>(values), op, nullptr, site);
}

template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::remove_cvref_t<T> inclusive_scan(World& world, T&& value, Op op,
                                                    Site site = std::source_location::current()) {
  return detail::combined_copy<Op>(
      value, [&](auto one) { detail::scan_span(world, one, op, nullptr, site); });
}

/// Gives each rank the combination of `initial`, which is the same on all, and the lower ranks'
/// values.
template <WritableSpan R, class Op>
  requires detail::Values<R>
void exclusive_scan(World& world, R&& values, const ElementOf<R>& initial, Op op,
                    Site site = std::source_location::current()) {
  const ElementOf<R> first =
      initial;  // NOLINT(performance-unnecessary-copy-initialization): it may be one of `values`
  detail::scan_span(world, detail::result_span<R>(values), op, &first, site);
}

// NOLINTBEGIN(performance-unnecessary-value-param): the sync may write to the caller's `initial`
template <class T, class Op>
  requires(Sendable<T> || !detail::Values<T>)
[[nodiscard]] T exclusive_scan(World& world, T value, std::type_identity_t<T> initial, Op op,
                               Site site = std::source_location::current()) {
  detail::scan_span(world, std::span(&value, 1), op, &initial, site);
  return value;
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace bsp
