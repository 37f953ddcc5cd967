#include "report/wording.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

namespace bsp::report {
namespace {

bool continues_a_letter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

/// The terminal columns that a UTF-8 byte adds. From U+3000 on, most characters take two.
std::size_t columns_of(char byte) {
  if (continues_a_letter(byte)) return 0;
  return static_cast<unsigned char>(byte) >= 0xe3 ? 2 : 1;
}

}  // namespace

std::size_t columns_of(std::string_view utf8) {
  std::size_t columns = 0;
  for (const char byte : utf8) columns += columns_of(byte);
  return columns;
}

std::string percent(double fraction) {
  const bool is_near_an_end =
      (fraction > 0 && fraction < 0.095) || (fraction > 0.995 && fraction < 0.9995);
  return fmt::format("{:.{}f}%", 100 * fraction, is_near_an_end ? 1 : 0);
}

std::string shortened(std::string_view text) {
  std::size_t length = 160;
  if (text.size() <= length) return printable(text);
  while (length > 0 && continues_a_letter(text[length])) --length;
  return printable(text.substr(0, length)) + "...";
}

std::string wrapped(std::string_view paragraph, std::size_t width) {
  std::string text;
  while (columns_of(paragraph) > width) {
    std::size_t end = 0;
    for (std::size_t columns = 0; (columns += columns_of(paragraph[end])) <= width;) ++end;
    const std::size_t space = paragraph.rfind(' ', end);
    const bool has_space = space != std::string_view::npos && space > 0;
    const std::size_t length = has_space ? space : std::max<std::size_t>(end, 1);
    text.append(paragraph.substr(0, length)).append("\n");
    paragraph.remove_prefix(length + (has_space ? 1 : 0));
  }
  return text.append(paragraph).append("\n");
}

std::string seconds_text(double seconds) {
  return format_seconds(seconds);
}

std::string known_text(const Estimate& estimate, Format format) {
  return estimate.known() ? format(estimate.value) : "unknown";
}

std::string with_interval(const Estimate& estimate, Format format) {
  const std::string low = format(estimate.interval.low);
  const std::string high = format(estimate.interval.high);
  return low == high ? low : fmt::format("{} ({} to {})", format(estimate.value), low, high);
}

std::string known_with_interval(const Estimate& estimate, Format format) {
  if (estimate.known()) return with_interval(estimate, format);
  if (std::isinf(estimate.interval.high)) return "unknown";
  return fmt::format("unknown ({} to {})", format(estimate.interval.low),
                     format(estimate.interval.high));
}

std::string memory_cell(const Estimate& bytes, MemoryFit fit) {
  if (bytes.interval.high == 0) return "-";
  return (fit == MemoryFit::exceeds ? "!" : "") + known_text(bytes, format_bytes);
}

const char* fit_clause(MemoryFit fit) {
  if (fit == MemoryFit::unknown) return "";
  return fit == MemoryFit::fits ? ", which fits" : ", which is more than it has";
}

std::string name_of(const ModelPart& part, const GpuOperation& operation) {
  std::string text = shortened(name_of(part.phase, part.label)) + ": ";
  if (operation.is_overlapped) text += "overlapped ";
  if (operation.kind == GpuOperation::Kind::kernel) {
    return text + (operation.launch.element_bytes < 8 ? "single-precision " : "") + "launches of " +
           shortened(operation.kernel);
  }
  text += operation.is_message ? "ghosts" : "copies";
  text += operation.kind == GpuOperation::Kind::h2d ? " to the device" : " to the host";
  return operation.kernel.empty() ? text : text + ", for " + shortened(operation.kernel);
}

std::string verdict_on(const Law& law) {
  std::string rivals = law.rivals.empty() ? "" : fmt::format(" +{}", law.rivals.size());
  if (law.is_exact) return "exact" + rivals;
  if (law.error == 0) return rivals;
  return (law.error < 1e-3 ? "<0.1%" : percent(law.error)) + rivals;
}

}  // namespace bsp::report
