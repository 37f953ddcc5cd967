#include "checkpoint/items/item.hpp"

#include <fmt/format.h>

namespace bsp::detail {

void require_storable_name(World& world, std::string_view name, const Site* site) {
  const auto is_refused = [](unsigned char c) { return c == '/' || c == ':' || c < ' '; };
  if (!name.empty() && name[0] != '.' && std::ranges::none_of(name, is_refused)) return;
  team_of(world).throw_usage(
      fmt::format("{:?} cannot be a name in a checkpoint: it must not be empty, start with '.', or "
                  "have a '/', a ':' or a control character",
                  name),
      site);
}

}  // namespace bsp::detail
