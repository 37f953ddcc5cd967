#include "runtime/superstep/call.hpp"

#include <fmt/format.h>

#include "runtime/channel/error_text.hpp"

namespace bsp::detail {

std::string Call::description() const {
  std::string text(operation.name);
  if (type != nullptr) {
    text += fmt::format(" of {}{}",
                        size_bytes ? fmt::format("{} x ", *size_bytes / type->size_bytes) : "",
                        type_name(*type->info));
  }
  if (root) text += fmt::format(" with root {}", *root);
  text += fmt::format(" ({})", site_text(site));
  if (plan) text += fmt::format(" on the plan of superstep {}", *plan);
  return text;
}

}  // namespace bsp::detail
