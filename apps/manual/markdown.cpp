#include <string_view>

#include <fmt/format.h>

#include "manual/generators.hpp"

namespace apps::manual {
namespace {

std::string markdown_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '<') {
      escaped += "&lt;";
      continue;
    }
    if (std::string_view("\\*_[]").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown_styled(const std::string& text) {
  std::string styled;
  for (const auto& [style, words] : spans_of(text)) {
    if (style == Span::Style::plain) {
      styled += markdown_escaped(words);
    } else if (style == Span::Style::literal) {
      styled += fmt::format("`{}`", words);
    } else {
      styled += words.starts_with("bsp") ? fmt::format("[{0}(1)]({0}.md)", words) : words + "(1)";
    }
  }
  return styled;
}

std::string markdown_block(const Block& block) {
  if (block.kind == Block::Kind::code) return fmt::format("```sh\n{}\n```", block.text);
  const std::string text = markdown_styled(block.text);
  if (block.kind == Block::Kind::term)
    return fmt::format("{}\n: {}", markdown_styled(block.term), text);
  return block.kind == Block::Kind::item ? "- " + text : text;
}

}  // namespace

std::string markdown_of(const Page& page) {
  std::string markdown = fmt::format("# {}\n\n{}.\n", page.command, markdown_styled(page.summary));
  for (const auto& [heading, blocks] : page.sections) {
    markdown += fmt::format("\n## {}\n", heading);
    for (const Block& block : blocks) markdown += fmt::format("\n{}\n", markdown_block(block));
  }
  return markdown;
}

}  // namespace apps::manual
