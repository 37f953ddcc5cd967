// What the tool does before its libraries are initialised.

#include "tool/launching/child.hpp"

namespace {

[[gnu::used,
  gnu::section(".preinit_array")]] void (*const at_start)() = apps::tool::save_inherited_hangup;

}  // namespace
