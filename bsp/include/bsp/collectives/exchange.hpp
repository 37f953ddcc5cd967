#pragma once

#include <optional>
#include <source_location>
#include <vector>

#include <bsp/collectives/arguments.hpp>
#include <bsp/collectives/encoded.hpp>
#include <bsp/runtime/world.hpp>

// Gathers, scatter and all-to-all. broadcast.hpp says what holds for all collectives.
//
// Each has a form for any counts, zero included, which returns its result; and a form for equal
// counts, which writes `into` the caller's span and allocates nothing. Where the third
// argument could be either, the caller writes `bsp::counts(c)` or `bsp::into(d)`.
// Cost: one superstep, in which each part counts towards h unless it stays on its rank.

namespace bsp {
namespace detail {

/// One of the first four.
using Pattern = Collective;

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

/// `counts` is for a scatter or an all-to-all.
[[nodiscard]] PartsStorage exchange_any(World& world, const PartsCall& exchange,
                                        const IndexList* counts);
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

/// Gives all ranks every rank's values.
template <detail::Values R>
[[nodiscard]] Parts<ElementOf<R>> all_gather(World& world, const R& values,
                                             Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::all_gather, values, 0, site);
}

/// `into` is p times as long as `values`.
template <Span R, detail::DestinationFor<R> Into>
void all_gather(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_gather, values, 0, site),
                         detail::destination_in<Into>(into));
}

template <class T>
  requires(!detail::Values<T>)
[[nodiscard]] std::vector<T> all_gather(World& world, const T& value,
                                        Site site = std::source_location::current()) {
  return all_gather(world, std::span(&value, 1), site).to_vector();
}

/// Gives them to `root` alone. Elsewhere the result is empty, and `into` is not looked at.
template <detail::Values R>
[[nodiscard]] Parts<ElementOf<R>> gather(World& world, const R& values, int root = 0,
                                         Site site = std::source_location::current()) {
  return detail::exchange_parts(world, detail::Pattern::gather, values, root, site);
}

template <Span R, detail::DestinationFor<R> Into>
void gather(World& world, const R& values, Into&& into, int root = 0,
            Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::gather, values, root, site),
                         detail::destination_in<Into>(into));
}

template <class T>
  requires(!detail::Values<T>)
[[nodiscard]] std::vector<T> gather(World& world, const T& value, int root = 0,
                                    Site site = std::source_location::current()) {
  return gather(world, std::span(&value, 1), root, site).to_vector();
}

/// Gives rank k the next counts[k] of `root`'s values. Other ranks' arguments are not looked at.
template <Span R, detail::OnlyCounts<R> Counts>
[[nodiscard]] std::vector<ElementOf<R>> scatter(World& world, const R& values, Counts&& counts,
                                                int root = 0,
                                                Site site = std::source_location::current()) {
  const detail::IndexList list = detail::counts_in(counts);
  return detail::exchange_parts(world, detail::Pattern::scatter, values, root, site, &list)
      .to_vector();
}

/// On the root, `values` is p times as long as `into`.
template <Span R, detail::OnlyDestination<R> Into>
void scatter(World& world, const R& values, Into&& into, int root = 0,
             Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::scatter, values, root, site),
                         detail::destination_in<Into>(into));
}

/// Does not compile, and says what to write.
template <Span R, detail::CountsOrDestination<R> Third>
std::vector<ElementOf<R>> scatter(World& /*world*/, const R& /*values*/, Third&& /*third*/,
                                  int /*root*/ = 0,
                                  Site /*site*/ = std::source_location::current()) {
  detail::refuse_to_guess<Third>();
  return {};
}

/// Every rank gives rank k the next counts[k] of its values.
template <Span R, detail::OnlyCounts<R> Counts>
[[nodiscard]] Parts<ElementOf<R>> all_to_all(World& world, const R& values, Counts&& counts,
                                             Site site = std::source_location::current()) {
  const detail::IndexList list = detail::counts_in(counts);
  return detail::exchange_parts(world, detail::Pattern::all_to_all, values, 0, site, &list);
}

/// `values` and `into` are equally long, a multiple of p.
template <Span R, detail::OnlyDestination<R> Into>
void all_to_all(World& world, const R& values, Into&& into,
                Site site = std::source_location::current()) {
  detail::exchange_equal(world, detail::exchange_of(detail::Pattern::all_to_all, values, 0, site),
                         detail::destination_in<Into>(into));
}

/// Does not compile, and says what to write.
template <Span R, detail::CountsOrDestination<R> Third>
Parts<ElementOf<R>> all_to_all(World& /*world*/, const R& /*values*/, Third&& /*third*/,
                               Site /*site*/ = std::source_location::current()) {
  detail::refuse_to_guess<Third>();
  return {};
}

}  // namespace bsp
