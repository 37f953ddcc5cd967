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
  Site(std::source_location where) : location(where) {}

  template <std::convertible_to<std::string_view> Text>
  Site(const Text& text, std::source_location where = std::source_location::current())
      : label(text), location(where) {}

  std::string_view label;
  std::source_location location;
};

}  // namespace bsp
