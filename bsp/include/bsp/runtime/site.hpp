#pragma once

#include <concepts>
#include <source_location>
#include <string_view>

namespace bsp {

/// Names a superstep in messages and in the ledger: by its source line, and by a label if the
/// caller gives one. The last parameter of every sync and collective; pass nothing, or a label.
struct Site {
  Site(std::source_location where) : location(where) {}

  template <std::convertible_to<std::string_view> Text>
  Site(const Text& text, std::source_location where = std::source_location::current())
      : label(text), location(where) {}

  std::string_view label;
  std::source_location location;
};

}  // namespace bsp
