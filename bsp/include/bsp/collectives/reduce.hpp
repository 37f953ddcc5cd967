#pragma once

#include <optional>
#include <source_location>
#include <type_traits>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

/// \file
/// Reductions and scans. Each is collective and ends the superstep; broadcast.hpp gives the rules
/// for all collectives.
///
///     const double largest = bsp::all_reduce(world, 0.5 * world.rank(), std::ranges::max);
///     const int offset = bsp::exclusive_scan(world, 10, 0, std::plus<>());  // 10 * rank
///     std::vector<int> histogram(64, 1);
///     bsp::all_reduce(world, histogram, std::plus<>());  // in place, element by element
///
/// `op` must be associative, but need not commute: operands stay in rank order. Their grouping
/// depends on p alone, so floating-point results have the same bits on every run. Values that must
/// be serialized are gathered, and then combined from the left.
///
/// A single value is left unchanged, and the result is returned. A writable span, vector or array
/// is combined element by element, in place, and must have the same length on all ranks. To combine
/// whole vectors or arrays instead, give `op` parameters of that type. A lambda with `auto&` or
/// `const auto&` parameters could mean either, so with a vector it does not compile: name the type,
/// or pass `std::span(values)`.

namespace bsp {
namespace detail {

/// Detects a lambda that takes references, without instantiating its body. It adds an overload to
/// the lambda's call operator, which makes a call ambiguous if the lambda takes its parameters by
/// reference, and is the better match otherwise.
template <class Lambda, class T>
struct OverloadProbe : Lambda {
  using Lambda::operator();
  void operator()(const volatile T& left, const volatile T& right);
};

/// A generic lambda with reference parameters, such as [](const auto& a, const auto& b) {...}.
/// Function objects like std::plus are excluded by being aggregates.
template <class Op, class T>
concept GenericOnReferences =
    std::is_class_v<Op> && !std::is_aggregate_v<Op> && !std::is_final_v<Op> &&
    !requires { &Op::operator(); } && !std::is_invocable_v<OverloadProbe<Op, T>&, T&, T&>;

/// `op` could be meant for the vector's elements or for whole vectors. This cannot be tested, since
/// instantiating a generic lambda with the wrong type is a hard error.
template <class R, class Op>
concept AmbiguousOperands = Values<R> && WritableSpan<R> && is_sequence<std::remove_cvref_t<R>> &&
                            GenericOnReferences<Op, ElementOf<R>>;

/// R is combined in place, element by element.
template <class R, class Op>
concept ReducibleSpan = Values<R> && WritableSpan<R> && !AmbiguousOperands<R, Op> &&
                        std::is_invocable_v<Op&, ElementOf<R>, ElementOf<R>>;

/// The type-erased values and operation of a reduction or scan.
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
/// `owner` keeps the operation alive, and the values too if they are not the caller's.
[[nodiscard]] PendingHandle start_all_reduce(World& world, const Operands& operands,
                                             std::shared_ptr<void> owner, const Site& site);
void reduce(World& world, const Operands& operands, int root, const Site& site);
/// The scan is inclusive if `initial` is empty, and exclusive otherwise.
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

/// The scan is inclusive if `initial` is null, and exclusive otherwise.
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

/// Copies `value`, passes the copy to `combine` as a span of one element, and returns it.
template <class Op, class T, class Combine>
[[nodiscard]] std::remove_cvref_t<T> combined_copy(T&& value, Combine combine) {
  static_assert(!AmbiguousOperands<T, Op>,
                "a lambda with auto& parameters could combine whole vectors or their elements; "
                "name the parameters' type, or pass std::span(values) for element by element");
  std::remove_cvref_t<T> result = value;
  if constexpr (!AmbiguousOperands<T, Op>) combine(std::span(&result, 1));
  return result;
}

}  // namespace detail

/// Overwrites `values` on every rank with the element-wise combination of all ranks' values.
///
/// Cost: one superstep with `h = (p - 1) n`. From 8 KiB of a Sendable type on, if `p > 2`: two
/// supersteps, each with `h = (p - 1) ceil(n / p)`.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void all_reduce(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::all_reduce_span(world, detail::result_span<R>(values), op, site);
}

/// Returns the combination of all ranks' values, on every rank.
///
/// Cost: that of a span of one element.
template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::remove_cvref_t<T> all_reduce(World& world, T&& value, Op op,
                                                Site site = std::source_location::current()) {
  return detail::combined_copy<Op>(
      value, [&](auto one) { detail::all_reduce_span(world, one, op, site); });
}

/// Starts an `all_reduce` of a span of a Sendable type, under the rules of `World::start_sync`; the
/// counterpart of `MPI_Iallreduce`. The input is taken at the call. `values` must stay valid until
/// `wait`, which overwrites it with the same bits as `all_reduce` would.
///
/// Cost: one superstep with `h = (p - 1) n`, or for a long span among more than two ranks with
/// `h = 2 (p - 1) ceil(n / p)`, of which the second half moves in `wait`.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op> && Sendable<ElementOf<R>>
Pending<void> start_all_reduce(World& world, R&& values, Op op,
                               Site site = std::source_location::current()) {
  const auto kept = std::make_shared<Op>(std::move(op));
  return Pending<void>(detail::start_all_reduce(
      world, detail::operands(detail::result_span<R>(values), *kept), kept, site));
}

/// Likewise starts an `all_reduce` of one value, which is copied at the call. `wait` returns the
/// result.
template <class T, class Op>
  requires detail::ReducibleValue<T, Op> && Sendable<std::remove_cvref_t<T>>
Pending<std::remove_cvref_t<T>> start_all_reduce(World& world, T&& value, Op op,
                                                 Site site = std::source_location::current()) {
  using Value = std::remove_cvref_t<T>;
  const auto kept = std::make_shared<std::pair<Value, Op>>(value, std::move(op));
  return Pending<Value>(
      detail::start_all_reduce(world, detail::operands(std::span(&kept->first, 1), kept->second),
                               kept, site),
      {kept, &kept->first});
}

/// Overwrites `values` on `root` with the element-wise combination of all ranks' values. The other
/// ranks' values are unchanged.
///
/// Cost: one superstep with `h = (p - 1) n`. From 8 KiB of a Sendable type on, if `p > 2`: two
/// supersteps, each with `h = (p - 1) ceil(n / p)`.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void reduce(World& world, R&& values, Op op, int root = 0,
            Site site = std::source_location::current()) {
  detail::reduce_span(world, detail::result_span<R>(values), op, root, site);
}

/// Returns the combination of all ranks' values on `root`, and an empty optional elsewhere.
///
/// Cost: that of a span of one element.
template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::optional<std::remove_cvref_t<T>> reduce(
    World& world, T&& value, Op op, int root = 0, Site site = std::source_location::current()) {
  auto result = detail::combined_copy<Op>(
      value, [&](auto one) { detail::reduce_span(world, one, op, root, site); });
  return world.rank() == root ? std::make_optional(std::move(result)) : std::nullopt;
}

/// Overwrites `values` on rank k with the element-wise combination of those of ranks 0 to k.
///
/// Cost: one superstep with `h = (p - 1) n`. From 8 KiB of a Sendable type on, if `p > 2`: two
/// supersteps, each with `h = (p - 1) ceil(n / p)`.
template <class R, class Op>
  requires detail::ReducibleSpan<R, Op>
void inclusive_scan(World& world, R&& values, Op op, Site site = std::source_location::current()) {
  detail::scan_span(world, detail::result_span<R>(values), op, nullptr, site);
}

/// Returns on rank k the combination of the values of ranks 0 to k.
///
/// Cost: that of a span of one element.
template <class T, class Op>
  requires detail::ReducibleValue<T, Op>
[[nodiscard]] std::remove_cvref_t<T> inclusive_scan(World& world, T&& value, Op op,
                                                    Site site = std::source_location::current()) {
  return detail::combined_copy<Op>(
      value, [&](auto one) { detail::scan_span(world, one, op, nullptr, site); });
}

/// Overwrites each element on rank k with the combination of `initial` and that element of ranks 0
/// to `k - 1`. `initial` must be the same on all ranks.
///
/// Cost: one superstep with `h = (p - 1) n`. From 8 KiB of a Sendable type on, if `p > 2`: two
/// supersteps, each with `h = (p - 1) ceil(n / p)`.
template <WritableSpan R, class Op>
  requires detail::Values<R>
void exclusive_scan(World& world, R&& values, const ElementOf<R>& initial, Op op,
                    Site site = std::source_location::current()) {
  const ElementOf<R> first =
      initial;  // NOLINT(performance-unnecessary-copy-initialization): it may be one of `values`
  detail::scan_span(world, detail::result_span<R>(values), op, &first, site);
}

// NOLINTBEGIN(performance-unnecessary-value-param): the sync may write to the caller's `initial`
/// Returns on rank k the combination of `initial` and the values of ranks 0 to `k - 1`, so rank 0
/// gets `initial`. `initial` must be the same on all ranks.
///
/// Cost: that of a span of one element.
template <class T, class Op>
  requires(Sendable<T> || !detail::Values<T>)
[[nodiscard]] T exclusive_scan(World& world, T value, std::type_identity_t<T> initial, Op op,
                               Site site = std::source_location::current()) {
  detail::scan_span(world, std::span(&value, 1), op, &initial, site);
  return value;
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace bsp
