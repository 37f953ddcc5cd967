#pragma once

#include <optional>
#include <source_location>
#include <vector>

#include <bsp/collectives/encoded.hpp>
#include <bsp/runtime/world.hpp>

// Gathers, scatter and all-to-all. broadcast.hpp says what holds for all collectives.
//
// Each has a form for any counts, zero included, which returns its result; and a form for equal
// counts, which writes `into` the caller's span and allocates nothing.
// Cost: one superstep, in which each part counts towards h unless it stays on its rank.

namespace bsp {
namespace detail {

/// One of the first four.
using Pattern = Collective;

struct Exchange {
  Pattern pattern;
  Bytes values;
  const ElementType& type;
  int root;
  const Site& site;
};

template <Span R>
[[nodiscard]] Exchange exchange_of(Pattern pattern, const R& values, int root, const Site& site) {
  return {pattern, std::as_bytes(span_of(values)), element_type<ElementOf<R>>(), root, site};
}

/// `counts` is for a scatter or an all-to-all.
[[nodiscard]] PartsStorage exchange_any(World& world, const Exchange& exchange,
                                        const IndexList* counts);
void exchange_equal(World& world, const Exchange& exchange, MutableBytes into);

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
    return exchange_values<T>(world, pattern, span_of(values), root, site, counts);
  }
}

template <class Into, class R>
concept DestinationFor = WritableSpan<Into> && std::same_as<ElementOf<Into>, ElementOf<R>>;

/// Tells a destination from counts. For values of type size_t, only a std::span is a destination.
template <class Into, class R>
concept DestinationNotCounts =
    DestinationFor<Into, R> &&
    (!std::same_as<ElementOf<R>, std::size_t> || std::ranges::view<std::remove_cvref_t<Into>>);

template <class Into>
[[nodiscard]] MutableBytes destination(Into& into) {
  return std::as_writable_bytes(span_of(into));
}

}  // namespace detail

/// Gives all ranks every rank's values.
template <Span R>
[[nodiscard]] Parts<ElementOf<R>> all_gather(World& world, const R& values,
                                             Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::all_gather, values, 0, site);
}

/// `into` is p times as long as `values`.
template <Span R, detail::DestinationFor<R> Into>
void all_gather(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_gather, values, 0, site),
                         detail::destination(into));
}

template <class T>
  requires(!Span<T>)
[[nodiscard]] std::vector<T> all_gather(World& world, const T& value,
                                        Site site = std::source_location::current()) {
  return all_gather(world, std::span(&value, 1), site).to_vector();
}

/// Gives them to `root` alone. Elsewhere the result is empty, and `into` is not looked at.
template <Span R>
[[nodiscard]] Parts<ElementOf<R>> gather(World& world, const R& values, int root = 0,
                                         Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::gather, values, root, site);
}

template <Span R, detail::DestinationFor<R> Into>
void gather(World& world, const R& values, Into&& into, int root = 0,
            Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::gather, values, root, site),
                         detail::destination(into));
}

template <class T>
  requires(!Span<T>)
[[nodiscard]] std::vector<T> gather(World& world, const T& value, int root = 0,
                                    Site site = std::source_location::current()) {
  return gather(world, std::span(&value, 1), root, site).to_vector();
}

/// Gives rank k the next counts[k] of `root`'s values. Other ranks' arguments are not looked at.
template <Span R, IndexSpan Counts>
  requires(!detail::DestinationNotCounts<Counts, R>)
[[nodiscard]] std::vector<ElementOf<R>> scatter(World& world, const R& values, Counts&& counts,
                                                int root = 0,
                                                Site site = std::source_location::current()) {
  const detail::IndexList list(counts);
  return detail::exchange_parts(world, detail::Pattern::scatter, values, root, site, &list)
      .to_vector();
}

/// On the root, `values` is p times as long as `into`.
template <Span R, detail::DestinationNotCounts<R> Into>
void scatter(World& world, const R& values, Into&& into, int root = 0,
             Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::scatter, values, root, site),
                         detail::destination(into));
}

/// Every rank gives rank k the next counts[k] of its values.
template <Span R, IndexSpan Counts>
  requires(!detail::DestinationNotCounts<Counts, R>)
[[nodiscard]] Parts<ElementOf<R>> all_to_all(World& world, const R& values, Counts&& counts,
                                             Site site = std::source_location::current()) {
  const detail::IndexList list(counts);
  return detail::exchange_parts(world, detail::Pattern::all_to_all, values, 0, site, &list);
}

/// `values` and `into` are equally long, a multiple of p.
template <Span R, detail::DestinationNotCounts<R> Into>
void all_to_all(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_to_all, values, 0, site),
                         detail::destination(into));
}

}  // namespace bsp
