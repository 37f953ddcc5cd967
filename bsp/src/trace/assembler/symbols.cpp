#include "trace/assembler/symbols.hpp"

#include <filesystem>

#include <boost/core/demangle.hpp>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

namespace bsp::detail::trace {
namespace {

constexpr Dwfl_Callbacks find_local_files{.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_standard_find_debuginfo,
                                          .section_address = dwfl_offline_section_address,
                                          .debuginfo_path = nullptr};

/// "void ns::Grid<int>::f(double) const" becomes "Grid::f".
std::string without_types(std::string_view declaration) {
  std::string name;
  int depth = 0;
  for (const char c : declaration) {
    if (c == '(' && depth == 0 && !name.empty() && !name.ends_with("::") && name.back() != ' ')
      break;
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) name += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  name.erase(0, name.rfind(' ') + 1);
  // That is what an unnamed namespace leaves.
  for (std::size_t at = 0; (at = name.find("::::")) != std::string::npos;) name.erase(at, 2);
  if (const std::size_t last = name.rfind("::"); last != std::string::npos && last > 0) {
    if (const std::size_t before = name.rfind("::", last - 1); before != std::string::npos)
      name.erase(0, before);
  }
  return name.starts_with("::") ? name.substr(2) : name;
}

std::string function_named(std::string symbol) {
  // A compiler's copies and parts of a function have a suffix such as ".constprop.0".
  symbol.erase(std::min(symbol.find_first_of(".@", 1), symbol.size()));
  if (symbol.starts_with("_Z")) return without_types(boost::core::demangle(symbol.c_str()));
  // gfortran's names: __MODULE_MOD_PROCEDURE, MAIN__ and PROCEDURE_.
  if (const std::size_t at = symbol.find("_MOD_");
      at != std::string::npos && symbol.starts_with("__"))
    return symbol.substr(2, at - 2) + "::" + symbol.substr(at + 5);
  return symbol.substr(0, symbol.find_last_not_of('_') + 1);
}

}  // namespace

void Symbols::EndSession::operator()(Dwfl* session) const {
  dwfl_end(session);
}

const Symbols::Place& Symbols::at(const std::string& module_path, std::uint64_t address) {
  const auto [place, is_new] = places_.try_emplace({module_path, address});
  if (is_new) place->second = look_up(module_path, address);
  return place->second;
}

Symbols::Place Symbols::look_up(const std::string& module_path, std::uint64_t address) {
  const auto file_name = [](const std::filesystem::path& path) { return path.filename().string(); };
  auto& session = sessions_[module_path];
  if (!session) {
    session.reset(dwfl_begin(&find_local_files));
    dwfl_report_elf(session.get(), "", module_path.c_str(), -1, 0, true);
    dwfl_report_end(session.get(), nullptr, nullptr);
  }
  Place place{"", fmt::format("{}+{:#x}", file_name(module_path), address)};
  Dwfl_Module* module = dwfl_addrmodule(session.get(), address);
  if (module == nullptr) return place;

  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && offset < symbol.st_size) place.function = function_named(name);
  int line = 0;
  if (const char* file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr,
                                       nullptr, nullptr))
    place.source = fmt::format("{}:{}", file_name(file), line);
  return place;
}

}  // namespace bsp::detail::trace
