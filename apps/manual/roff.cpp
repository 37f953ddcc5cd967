#include <algorithm>
#include <cctype>
#include <sstream>

#include <fmt/format.h>

#include <bsp/core/version.hpp>

#include "manual/generators.hpp"

namespace apps::manual {
namespace {

/// Without this, roff may turn dashes and quotes into typographic ones, which no shell accepts.
std::string roff_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '"':
        escaped += "\\(dq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '^':
        escaped += "\\(ha";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

/// A line that starts with a dot would be a request.
std::string roff_line(const std::string& escaped) {
  return (escaped.starts_with('.') ? "\\&" : "") + escaped + "\n";
}

std::string roff_styled(const std::string& text) {
  std::string styled;
  for (const auto& [style, words] : spans_of(text)) {
    styled +=
        style == Span::Style::plain ? roff_escaped(words) : "\\fB" + roff_escaped(words) + "\\fR";
    if (style == Span::Style::reference) styled += "(1)";
  }
  return styled;
}

std::string roff_filled(const std::string& text) {
  std::string lines;
  for (const std::string& line : wrap_words(roff_styled(text), 72)) {
    // Roff widens the space after a full stop only where that ends a line of its input.
    lines += roff_line(line + "\\&");
  }
  return lines;
}

/// Breaks a long command before an option, as one would in a shell.
std::string roff_code_line(const std::string& line) {
  constexpr std::size_t width = 66;
  const std::size_t cut = line.size() > width ? line.rfind(" -", width - 2) : std::string::npos;
  if (cut == std::string::npos || cut <= line.find_first_not_of(' '))
    return roff_line(roff_escaped(line));
  return roff_line(roff_escaped(line.substr(0, cut) + " \\")) +
         roff_code_line("   " + line.substr(cut));
}

std::string roff_code(const std::string& text) {
  std::string code = ".RS 4\n.nf\n";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) code += roff_code_line(line);
  return code + ".fi\n.RE\n";
}

std::string roff_block(const Block& block, bool is_first) {
  const std::string start = is_first ? "" : ".PP\n";
  if (block.kind == Block::Kind::term)
    return ".TP\n" + roff_line(roff_styled(block.term)) + roff_filled(block.text);
  if (block.kind == Block::Kind::item) return ".IP \\(bu 2\n" + roff_filled(block.text);
  if (block.kind == Block::Kind::paragraph) return start + roff_filled(block.text);
  return is_first ? roff_filled("`" + block.text + "`") : start + roff_code(block.text);
}

std::string in_capitals(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return text;
}

}  // namespace

std::string roff_of(const Page& page, const std::string& date) {
  // Hyphenation and justification would break up the names of options and keys.
  std::string roff = fmt::format(".TH {} 1 {} \"bsp {}\" \"bsp manual\"\n.nh\n.ad l\n.SH NAME\n{}",
                                 roff_escaped(in_capitals(page.name)), date, bsp::version(),
                                 roff_filled(page.name + " - " + page.summary));
  for (const auto& [heading, blocks] : page.sections) {
    roff += fmt::format(".SH \"{}\"\n", roff_escaped(in_capitals(heading)));
    for (const Block& block : blocks) roff += roff_block(block, &block == blocks.data());
  }
  return roff;
}

}  // namespace apps::manual
