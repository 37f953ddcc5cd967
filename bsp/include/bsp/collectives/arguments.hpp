#pragma once

#include <concepts>
#include <span>
#include <string>
#include <type_traits>

#include <bsp/runtime/sendable.hpp>

/// \file
/// Markers for an argument of a collective that could be either the counts or the destination, as a
/// `std::vector<int>` beside `int` values could.

namespace bsp {
namespace detail {

template <class T>
inline constexpr bool is_string = false;
template <class... Parts>
inline constexpr bool is_string<std::basic_string<Parts...>> = true;

template <class T>
concept String = is_string<std::remove_cvref_t<T>>;

/// A range that a collective treats as many values. A string counts as a single value.
template <class R>
concept Values = Span<R> && !String<R>;

/// Returns the elements that a collective overwrites with its result. Rejects a temporary
/// container.
template <class R>
[[nodiscard]] auto result_span(std::remove_reference_t<R>& range) {
  static_assert(OutlivesCall<R>,
                "this collective writes its result into the argument, which is a temporary, so the "
                "result would be lost; give it a variable");
  return span_of(range);
}

/// Returns the input elements of a gather, scatter or all-to-all. Rejects a string.
template <Span R>
[[nodiscard]] auto input_span(const R& range) {
  static_assert(!String<R>,
                "a std::string is one value in a collective; for its characters write "
                "std::span(text), and for a string to each rank give a vector of them");
  return span_of(range);
}

struct NamedCounts {
  IndexList list;
};

template <class T>
struct NamedDestination {
  std::span<T> values;
};

template <class Third, class R>
concept IsNamedDestination =
    std::same_as<std::remove_cvref_t<Third>, NamedDestination<ElementOf<R>>>;

template <class Third, class R>
concept HasElementsOf =
    Values<Third> && WritableSpan<Third> && std::same_as<ElementOf<Third>, ElementOf<R>>;

/// A destination for the elements of R. This suffices for the gathers, which take no counts.
template <class Third, class R>
concept DestinationFor = IsNamedDestination<Third, R> || HasElementsOf<Third, R>;

/// An ambiguous third argument: a writable range of integers of the same type as R's elements.
template <class Third, class R>
concept CountsOrDestination = IndexSpan<Third> && HasElementsOf<Third, R> && OutlivesCall<Third>;

template <class Third, class R>
concept OnlyCounts = std::same_as<std::remove_cvref_t<Third>, NamedCounts> ||
                     (IndexSpan<Third> && Values<Third> && !CountsOrDestination<Third, R>);

template <class Third, class R>
concept OnlyDestination = DestinationFor<Third, R> && !IndexSpan<Third>;

template <class Third>
constexpr void reject_ambiguous_argument() {
  static_assert(sizeof(Third) == 0,
                "the third argument could be the counts or the destination; write bsp::counts(c) "
                "or bsp::into(d)");
}

template <class Third>
[[nodiscard]] IndexList counts_in(const Third& third) {
  if constexpr (Span<Third>) {
    return IndexList(third);
  } else {
    return third.list;
  }
}

template <class Third>
[[nodiscard]] auto destination_in(std::remove_reference_t<Third>& third) {
  if constexpr (Span<Third>) {
    return std::as_writable_bytes(result_span<Third>(third));
  } else {
    return std::as_writable_bytes(third.values);
  }
}

}  // namespace detail

/// Marks the third argument of `scatter` or `all_to_all` as the number of values for each rank. It
/// is needed where that argument could also be the destination. The result refers to `per_rank`
/// without copying it, so write it inside the call.
///
///     std::vector<int> keys(2 * world.size()), keys_per_rank(world.size(), 2);
///     bsp::Parts<int> arrived = bsp::all_to_all(world, keys, bsp::counts(keys_per_rank));
template <IndexSpan R>
[[nodiscard]] detail::NamedCounts counts(const R& per_rank) {
  return {detail::IndexList(per_rank)};
}

/// Marks the third argument of a gather, `scatter` or `all_to_all` as the destination of equal
/// parts. It is needed where that argument could also be the counts. The result refers to
/// `destination`.
///
///     std::vector<int> send_counts(world.size(), 2), receive_counts(world.size());
///     bsp::all_to_all(world, send_counts, bsp::into(receive_counts));
template <WritableSpan R>
[[nodiscard]] detail::NamedDestination<ElementOf<R>> into(R&& destination) {
  return {detail::result_span<R>(destination)};
}

}  // namespace bsp
