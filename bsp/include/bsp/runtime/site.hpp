#pragma once

#include <concepts>
#include <source_location>
#include <string_view>

namespace bsp {

/// Names a superstep in error messages and in the ledger, by source line and an optional label. It
/// is the last parameter of every sync and collective; pass nothing, or a string.
///
///     world.sync();        // named by this file and line
///     world.sync("halo");  // labelled "halo"
///     const double sum = bsp::all_reduce(world, 1.0, std::plus<>(), "residual");
///
/// A Site does not copy its label, which must stay valid until the call that takes the Site
/// returns.
struct Site {
  /// Names the superstep by its source line alone. This is what the default arguments give.
  Site(std::source_location where) : location(where) {}

  /// Adds a label, from a literal or any string, to the line of the call.
  template <std::convertible_to<std::string_view> Text>
  Site(const Text& text, std::source_location where = std::source_location::current())
      : label(text), location(where) {}

  /// The label, or empty if there is none.
  std::string_view label;
  /// The file and line of the call. A function that wraps a sync can pass its caller's on.
  std::source_location location;
};

}  // namespace bsp
