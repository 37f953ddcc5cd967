#pragma once

#include <concepts>
#include <span>
#include <string>
#include <type_traits>

#include <bsp/runtime/sendable.hpp>

// How the collectives tell what an argument is for. Where its type does not say, the caller does.
namespace bsp {
namespace detail {

template <class T>
inline constexpr bool is_string = false;
template <class... Parts>
inline constexpr bool is_string<std::basic_string<Parts...>> = true;

template <class T>
concept String = is_string<std::remove_cvref_t<T>>;

/// What a collective takes for many values. A string is one.
template <class R>
concept Values = Span<R> && !String<R>;

/// The elements that a collective overwrites with its result.
template <class R>
[[nodiscard]] auto result_span(std::remove_reference_t<R>& range) {
  static_assert(Lasting<R>,
                "this collective writes its result into the argument, which is a temporary, so the "
                "result would be lost; give it a variable");
  return span_of(range);
}

/// The elements that a collective cuts into parts, or joins from them.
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

/// For a gather, which takes no counts.
template <class Third, class R>
concept DestinationFor = IsNamedDestination<Third, R> || HasElementsOf<Third, R>;

template <class Third, class R>
concept CountsOrDestination = IndexSpan<Third> && HasElementsOf<Third, R> && Lasting<Third>;

template <class Third, class R>
concept OnlyCounts = std::same_as<std::remove_cvref_t<Third>, NamedCounts> ||
                     (IndexSpan<Third> && Values<Third> && !CountsOrDestination<Third, R>);

template <class Third, class R>
concept OnlyDestination = DestinationFor<Third, R> && !IndexSpan<Third>;

template <class Third>
constexpr void refuse_to_guess() {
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

/// Says that the third argument of `scatter` or `all_to_all` is how many values each rank gets. It
/// refers to `per_rank`, so write it in the call:
///
///     bsp::Parts<int> arrived = bsp::all_to_all(world, keys, bsp::counts(keys_per_rank));
template <IndexSpan R>
[[nodiscard]] detail::NamedCounts counts(const R& per_rank) {
  return {detail::IndexList(per_rank)};
}

/// Says that it is where equal parts are to land:
///
///     bsp::all_to_all(world, send_counts, bsp::into(receive_counts));
template <WritableSpan R>
[[nodiscard]] detail::NamedDestination<ElementOf<R>> into(R&& destination) {
  return {detail::result_span<R>(destination)};
}

}  // namespace bsp
