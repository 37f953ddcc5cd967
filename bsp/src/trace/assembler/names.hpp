#pragma once

#include <compare>
#include <deque>
#include <map>
#include <string>

#include "trace/assembler/symbols.hpp"
#include "trace/format.hpp"

namespace bsp::detail::trace {

/// What the ledger calls a superstep.
struct StepName {
  std::string label;
  std::string source;
  std::string phase;
  std::string collective;

  auto operator<=>(const StepName&) const = default;
};

/// Gives the ranks' call sites their names, and equal names one number.
class Names {
 public:
  using Id = std::uint32_t;

  /// `site` is an event of Kind::site.
  [[nodiscard]] Id of_site(const Event& site, const std::string& payload);
  /// The same name inside `phase`.
  [[nodiscard]] Id in_phase(Id id, const std::string& phase);
  [[nodiscard]] const StepName& operator[](Id id) const { return *names_[id]; }

 private:
  [[nodiscard]] Id number(StepName name);

  Symbols symbols_;
  std::map<StepName, Id> ids_;
  std::deque<const StepName*> names_;
};

}  // namespace bsp::detail::trace
