#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

struct Dwfl;

namespace bsp::detail::trace {

/// Names addresses in a program and its libraries, from their symbols and debugging information.
class Symbols {
 public:
  struct Place {
    /// With its class or innermost namespace, and without types. Empty if the file has no symbol
    /// there.
    std::string function;
    /// "FILE:LINE", or without debugging information "MODULE+0xADDRESS".
    std::string source;
  };

  [[nodiscard]] const Place& at(const std::string& module_path, std::uint64_t address);

 private:
  struct EndSession {
    void operator()(Dwfl* session) const;
  };

  [[nodiscard]] Place look_up(const std::string& module_path, std::uint64_t address);

  std::map<std::string, std::unique_ptr<Dwfl, EndSession>> sessions_;
  std::map<std::pair<std::string, std::uint64_t>, Place> places_;
};

}  // namespace bsp::detail::trace
