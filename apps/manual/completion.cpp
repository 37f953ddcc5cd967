#include "manual/completion.hpp"

#include <bsp/cost/gpu.hpp>
#include <bsp/cost/machine.hpp>

namespace apps::manual {
namespace {

template <class Item>
std::vector<std::string> bundled_names() {
  std::vector<std::string> names;
  for (const Item& item : Item::bundled()) names.push_back(item.name);
  return names;
}

}  // namespace

Candidates Candidates::of(const ArgumentDefinition& argument) {
  if (!argument.choices.empty()) return {argument.choices, Paths::none};
  if (argument.placeholder == "MACHINE") return {bundled_names<bsp::Machine>(), Paths::files};
  if (argument.placeholder == "CARD") return {bundled_names<bsp::Gpu>(), Paths::files};
  if (argument.placeholder == "FOLDER") return {{}, Paths::folders};
  const bool is_file = argument.placeholder == "FILE" || argument.is_positional();
  return {{}, is_file ? Paths::files : Paths::none};
}

std::string shell_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace apps::manual
