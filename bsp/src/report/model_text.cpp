#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string laws_text(const std::map<std::string, Law>& laws,
                      std::initializer_list<const char*> names) {
  std::string text;
  for (const char* name : names) {
    if (const auto found = laws.find(name); found != laws.end())
      text += fmt::format("  {:<64} {:>12}\n",
                          fmt::format("{:<7} = {}", name, found->second.formula.text()),
                          verdict_on(found->second));
  }
  return text;
}

}  // namespace

std::string model_text(const Model& model) {
  std::string text = model.program.empty() ? "Fitted" : printable(model.program) + ", fitted";
  for (const auto& [name, range] : model.ranges)
    text += fmt::format(" for {} = {:g} to {:g},", name, range.low, range.high);
  for (const auto& [name, value] : model.constants)
    text += fmt::format(" at {} = {:g},", name, value);
  text.back() = '\n';
  for (const ModelPart& part : model.parts) {
    text +=
        printable(name_of(part.phase, part.label)) +
        (part.collective.ends_with("pipeline") ? ", in a full " + printable(part.collective) : "") +
        "\n" + laws_text(part.laws, {"members", "calls", "value", "S", "W", "H", "compute"});
    for (const auto& [typical, laws] : part.gpu)
      text += name_of(part, typical) + "\n" + laws_text(laws, {"count", "items", "flops", "bytes"});
  }
  text += "the fullest rank\n" + laws_text(model.memory, {"memory", "buffers", "device_memory"});
  if (const auto others = model.memory.find("other_memory"); others != model.memory.end())
    text += "any other rank\n" + laws_text({{"memory", others->second}}, {"memory"});
  return text + "\n" +
         wrapped(
             "W is in flops, H in words, memory in bytes, and compute in seconds on the machine "
             "that recorded it. At the right: the error at the largest runs when fitted to the "
             "smaller, and +N if N other laws fit as well but differ further out. man bsp-fit "
             "explains the other names." +
             std::string(model.has_gpu_work()
                             ? " A kernel's items, flops and bytes are sums over its count."
                             : ""));
}

}  // namespace bsp::report
