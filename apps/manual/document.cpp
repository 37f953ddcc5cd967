#include "manual/document.hpp"

#include <fstream>
#include <stdexcept>
#include <string_view>

namespace apps::manual {
namespace {

void add_plain_spans(std::vector<Span>& spans, std::string text) {
  constexpr std::string_view suffix = "(1)";
  for (auto end = text.find(suffix); end != std::string::npos; end = text.find(suffix)) {
    const std::size_t begin = text.find_last_of(" (", end - 1) + 1;
    spans.push_back({Span::Style::plain, text.substr(0, begin)});
    spans.push_back({Span::Style::reference, text.substr(begin, end - begin)});
    text.erase(0, end + suffix.size());
  }
  spans.push_back({Span::Style::plain, text});
}

std::vector<std::string> lines_with_includes(const std::filesystem::path& file,
                                             const std::filesystem::path& root) {
  constexpr std::string_view include = "<!-- include: ";
  std::ifstream stream(file);
  if (!stream) throw std::runtime_error("cannot read " + file.string());
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(include)) {
      const std::string path = line.substr(include.size(), line.rfind(' ') - include.size());
      const std::vector<std::string> included = lines_with_includes(root / path, root);
      lines.insert(lines.end(), included.begin(), included.end());
    } else {
      lines.push_back(line);
    }
  }
  return lines;
}

/// `continues` says that no empty line has ended the last block.
void add_line(std::vector<Block>& blocks, const std::string& line, bool continues) {
  using enum Block::Kind;
  if (line.starts_with("- ")) {
    blocks.push_back({item, line.substr(2)});
  } else if (!continues) {
    blocks.push_back(line.starts_with("    ") ? Block{code, line.substr(4)}
                                              : Block{paragraph, line});
  } else if (Block& last = blocks.back(); last.kind == code) {
    last.text += "\n" + line.substr(4);
  } else if (line.starts_with(": ")) {
    last = {term, line.substr(2), last.text};
  } else {
    last.text += " " + line.substr(line.find_first_not_of(' '));
  }
}

}  // namespace

std::vector<Span> spans_of(const std::string& text) {
  std::vector<Span> spans;
  std::size_t begin = 0;
  for (auto open = text.find('`'); open != std::string::npos; open = text.find('`', begin)) {
    const std::size_t close = text.find('`', open + 1);
    if (close == std::string::npos) throw std::runtime_error("a backtick is not closed: " + text);
    add_plain_spans(spans, text.substr(begin, open - begin));
    spans.push_back({Span::Style::literal, text.substr(open + 1, close - open - 1)});
    begin = close + 1;
  }
  add_plain_spans(spans, text.substr(begin));
  return spans;
}

std::vector<Section> read_sections(const std::filesystem::path& file,
                                   const std::filesystem::path& root) {
  std::vector<Section> sections;
  bool continues = false;
  for (const std::string& line : lines_with_includes(file, root)) {
    const bool is_heading = line.starts_with("## ");
    const bool is_text = !is_heading && line.find_first_not_of(' ') != std::string::npos;
    if (is_heading) sections.push_back({line.substr(3)});
    if (sections.empty()) throw std::runtime_error(file.string() + " must start with a heading");
    if (is_text) add_line(sections.back().blocks, line, continues);
    continues = is_text;
  }
  return sections;
}

}  // namespace apps::manual
