#pragma once

#include <optional>
#include <source_location>
#include <vector>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
#include <bsp/runtime/world.hpp>

/// \file
/// Gathers, scatter and all-to-all. Each is collective and ends the superstep; broadcast.hpp gives
/// the rules for all collectives.
///
///     const std::vector<int> ranks = bsp::all_gather(world, world.rank());  // 0, 1, ..., p - 1
///     const std::vector<double> x(2 * world.size(), 0.5);
///     const std::vector<int> counts(world.size(), 2);
///     const bsp::Parts<double> arrived = bsp::all_to_all(world, x, counts);  // 2 from each rank
///
/// Each has a form for parts of any length, zero included, which returns its result. Receivers need
/// not know the lengths. For equal parts of a Sendable type there is also a form that writes to the
/// caller's `into`, and allocates nothing unless that overlaps the input; it throws UsageError if
/// the lengths do not fit. Where the third argument could be either counts or a destination, write
/// `bsp::counts(c)` or `bsp::into(d)`.

namespace bsp {
namespace detail {

/// A Collective that is `all_gather`, `gather`, `scatter` or `all_to_all`.
using Pattern = Collective;

/// The type-erased arguments of a gather, scatter or all-to-all.
struct PartsCall {
  Pattern pattern;
  Bytes values;
  const ElementType& type;
  int root;
  const Site& site;
};

template <Span R>
[[nodiscard]] PartsCall exchange_of(Pattern pattern, const R& values, int root, const Site& site) {
  return {pattern, std::as_bytes(input_span(values)), element_type<ElementOf<R>>(), root, site};
}

/// Exchanges parts of any length. `counts` is read only in an all-to-all and on a scatter's root.
[[nodiscard]] PartsStorage exchange_any(World& world, const PartsCall& exchange,
                                        const IndexList* counts);
/// Exchanges parts of equal length. `into` may overlap the input.
void exchange_equal(World& world, const PartsCall& exchange, MutableBytes into);

template <Span R>
[[nodiscard]] Parts<ElementOf<R>> exchange_parts(World& world, Pattern pattern, const R& values,
                                                 int root, const Site& site,
                                                 const IndexList* counts = nullptr) {
  using T = ElementOf<R>;
  if constexpr (Sendable<T>) {
    return Parts<T>(exchange_any(world, exchange_of(pattern, values, root, site), counts));
  } else if (pattern == Pattern::scatter && world.rank() != root) {
    return exchange_values<T>(world, pattern, {}, root, site);
  } else {
    return exchange_values<T>(world, pattern, input_span(values), root, site, counts);
  }
}

}  // namespace detail

/// Returns every rank's `values` on all ranks, in rank order. The lengths may differ.
///
/// Cost: one superstep, in which each rank sends its values to all others.
template <detail::Values R>
[[nodiscard]] Parts<ElementOf<R>> all_gather(World& world, const R& values,
                                             Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::all_gather, values, 0, site);
}

/// Writes every rank's `values` to `into` on all ranks, in rank order. `values` has the same length
/// on all ranks, and `into` is p times as long.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <Span R, detail::DestinationFor<R> Into>
void all_gather(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_gather, values, 0, site),
                         detail::destination_in<Into>(into));
}

/// Returns on all ranks a vector whose element k is rank k's `value`.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <class T>
  requires(!detail::Values<T>)
[[nodiscard]] std::vector<T> all_gather(World& world, const T& value,
                                        Site site = std::source_location::current()) {
  return all_gather(world, std::span(&value, 1), site).to_vector();
}

/// Returns every rank's `values` on `root`, in rank order, and empty parts elsewhere. The lengths
/// may differ.
///
/// Cost: one superstep, in which h counts the other ranks' values.
template <detail::Values R>
[[nodiscard]] Parts<ElementOf<R>> gather(World& world, const R& values, int root = 0,
                                         Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::gather, values, root, site);
}

/// Writes every rank's `values` to `into` on `root`, in rank order. `values` has the same length on
/// all ranks. `into` is p times as long on the root, and is ignored elsewhere.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <Span R, detail::DestinationFor<R> Into>
void gather(World& world, const R& values, Into&& into, int root = 0,
            Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::gather, values, root, site),
                         detail::destination_in<Into>(into));
}

/// Returns on `root` a vector whose element k is rank k's `value`, and an empty vector elsewhere.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <class T>
  requires(!detail::Values<T>)
[[nodiscard]] std::vector<T> gather(World& world, const T& value, int root = 0,
                                    Site site = std::source_location::current()) {
  return gather(world, std::span(&value, 1), root, site).to_vector();
}

/// Cuts `root`'s `values` into consecutive parts, of `counts[k]` elements for rank k, and returns
/// this rank's part. `values` and `counts` are ignored on other ranks. Throws UsageError unless the
/// root has p counts that add up to the length of its `values`.
///
/// Cost: one superstep, in which h counts the other ranks' parts.
template <Span R, detail::OnlyCounts<R> Counts>
[[nodiscard]] std::vector<ElementOf<R>> scatter(World& world, const R& values, Counts&& counts,
                                                int root = 0,
                                                Site site = std::source_location::current()) {
  const detail::IndexList list = detail::counts_in(counts);
  return detail::exchange_parts(world, detail::Pattern::scatter, values, root, site, &list)
      .to_vector();
}

/// Cuts `root`'s `values` into p equal parts, and writes part k to `into` on rank k. `into` has the
/// same length on all ranks. `values` is p times as long on the root, and is ignored elsewhere.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <Span R, detail::OnlyDestination<R> Into>
void scatter(World& world, const R& values, Into&& into, int root = 0,
             Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::scatter, values, root, site),
                         detail::destination_in<Into>(into));
}

/// Rejects an ambiguous third argument at compile time, and asks for `bsp::counts` or `bsp::into`.
template <Span R, detail::CountsOrDestination<R> Third>
std::vector<ElementOf<R>> scatter(World& /*world*/, const R& /*values*/, Third&& /*third*/,
                                  int /*root*/ = 0,
                                  Site /*site*/ = std::source_location::current()) {
  detail::reject_ambiguous_argument<Third>();
  return {};
}

/// Cuts each rank's `values` into consecutive parts, and sends `counts[k]` elements to rank k.
/// Returns what this rank receives, in order of source rank. Throws UsageError unless there are p
/// counts that add up to the length of `values`.
///
/// Cost: one superstep, in which h counts the parts that leave or reach a rank.
template <Span R, detail::OnlyCounts<R> Counts>
[[nodiscard]] Parts<ElementOf<R>> all_to_all(World& world, const R& values, Counts&& counts,
                                             Site site = std::source_location::current()) {
  const detail::IndexList list = detail::counts_in(counts);
  return detail::exchange_parts(world, detail::Pattern::all_to_all, values, 0, site, &list);
}

/// Cuts each rank's `values` into p equal parts; part k of rank j becomes part j of `into` on rank
/// k. `values` and `into` have the same length on all ranks, a multiple of p, and may overlap.
///
/// Cost: one superstep with `h = (p - 1) n`, for parts of size n.
template <Span R, detail::OnlyDestination<R> Into>
void all_to_all(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_to_all, values, 0, site),
                         detail::destination_in<Into>(into));
}

/// Rejects an ambiguous third argument at compile time, and asks for `bsp::counts` or `bsp::into`.
template <Span R, detail::CountsOrDestination<R> Third>
Parts<ElementOf<R>> all_to_all(World& /*world*/, const R& /*values*/, Third&& /*third*/,
                               Site /*site*/ = std::source_location::current()) {
  detail::reject_ambiguous_argument<Third>();
  return {};
}

}  // namespace bsp
