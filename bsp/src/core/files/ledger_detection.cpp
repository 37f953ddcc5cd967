#include <filesystem>
#include <fstream>
#include <limits>

#include <bsp/core/input_file.hpp>
#include <bsp/core/ledger_detection.hpp>

namespace bsp {
namespace {

namespace fs = std::filesystem;

void skip_comments(std::istream& file) {
  while (file >> std::ws && (file.peek() == '#' || file.peek() == '/'))
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
}

/// Reads up to the first line that ends in a closing brace. The text is not parsed, since a ledger
/// with a typing mistake in its header must still be recognised and protected from overwriting.
std::string read_first_object(std::istream& file) {
  constexpr std::size_t longest_bytes = std::size_t{4} << 20;
  std::string text;
  if (file.peek() != '{') return text;
  for (char c = 0; text.size() < longest_bytes && file.get(c); text += c) {
    if (c == '\n' && trimmed(text).ends_with('}')) break;
  }
  return text;
}

}  // namespace

std::string ledger_header(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string start(3, ' ');
  file.read(start.data(), std::ssize(start));
  if (!without_byte_order_mark(start).empty()) file.seekg(0);
  skip_comments(file);
  const std::string header = read_first_object(file);
  std::string compact = header;
  std::erase_if(compact, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  return compact.find(R"("format":"bsp-ledger")") == std::string::npos ? "" : header;
}

bool holds_other_than_ledger(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && fs::file_size(path, ignored) != 0 &&
         !holds_ledger(path);
}

std::string partial_ledger_path(const std::string& path) {
  constexpr std::string_view usual = ".jsonl";
  return path.substr(0, path.size() - (path.ends_with(usual) ? usual.size() : 0)) + ".partial";
}

}  // namespace bsp
