#include "trace/assembler/names.hpp"

#include <sstream>

#include <fmt/format.h>

namespace bsp::detail::trace {
Names::Id Names::number(StepName name) {
  const auto [place, is_new] = ids_.try_emplace(std::move(name), static_cast<Id>(names_.size()));
  if (is_new) names_.push_back(&place->first);
  return place->second;
}

Names::Id Names::of_site(const Event& site, const std::string& payload) {
  StepName name;
  if (site.peer == runtime_site) {
    std::istringstream parts(payload);
    for (std::string* part : {&name.label, &name.source, &name.phase, &name.collective})
      std::getline(parts, *part, '\0');
    return number(std::move(name));
  }
  const auto& [function, source] = symbols_.at(payload, site.key);
  // The label has no line, so that the few calls of one routine share their laws in a model.
  name.label = fmt::format("{} in {}", calls[site.peer].name, function.empty() ? source : function);
  name.source = source;
  return number(std::move(name));
}

Names::Id Names::in_phase(Id id, const std::string& phase) {
  StepName name = (*this)[id];
  name.phase = name.phase.empty() ? phase : phase + "/" + name.phase;
  return number(std::move(name));
}

}  // namespace bsp::detail::trace
