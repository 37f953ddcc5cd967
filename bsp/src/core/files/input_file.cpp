#include <algorithm>
#include <filesystem>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "core/system.hpp"

namespace bsp {

std::ifstream open_text_file(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw FileError(path, "is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError(path, "cannot read: " + detail::errno_text());

  // No UTF-8 text starts with one of these bytes.
  const int first = file.peek();
  file.clear();
  if (first == 0x1f) throw FileError(path, "is compressed; unpack it first, with gunzip or tar");
  if (first == 0xff || first == 0xfe) throw FileError(path, "is UTF-16; save it as UTF-8");
  return file;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    const bool ends_c1_control = code >= 0x80 && code < 0xa0 && shown.ends_with('\xC2');
    if (ends_c1_control) shown.pop_back();
    shown += (code < 0x20 || code == 0x7f || ends_c1_control) ? '?' : c;
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t limit = 48;
  std::string shown(text.substr(0, limit));
  std::ranges::replace(shown, '\t', ' ');
  return "'" + printable(shown) + (text.size() > limit ? "...'" : "'");
}

}  // namespace bsp
