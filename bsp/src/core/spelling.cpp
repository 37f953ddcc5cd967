#include "core/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace bsp::detail {
namespace {

char lower(char c) {
  return static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
}

/// The text in lower case and without separators. A leading underscore is kept, since that is how
/// users disable a key in a format without comments.
std::string letters_of(std::string_view text) {
  std::string letters;
  for (const char c : text) {
    if (c != ' ' && c != '-' && c != ':' && (c != '_' || letters.empty())) letters += lower(c);
  }
  return letters;
}

}  // namespace

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(from) == lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

bool has_same_letters(std::string_view a, std::string_view b) {
  return letters_of(a) == letters_of(b);
}

bool is_misspelling(std::string_view typed, std::string_view word) {
  std::string letters = letters_of(typed);
  const std::string right = letters_of(word);
  if (letters == right) return true;
  if (right.size() < 4 || !letters.starts_with(right[0])) return false;
  if (letters.size() != right.size()) return edit_distance(letters, right) == 1;

  const auto slip = std::ranges::mismatch(letters, right).in1;
  if (right.size() > 4 && edit_distance(letters, right) == 1) return true;
  if (slip + 1 != letters.end()) std::iter_swap(slip, slip + 1);
  return letters == right;
}

}  // namespace bsp::detail
