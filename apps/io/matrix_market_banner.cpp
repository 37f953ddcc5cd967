#include "io/matrix_market_banner.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>

#include "io/numbers.hpp"

namespace apps::io {
namespace {

void require_one_of(std::string_view word, std::string_view what,
                    std::initializer_list<std::string_view> choices) {
  if (std::ranges::count(choices, word) == 0) {
    throw BadLine(fmt::format("the banner's {} is {}; expected {}", what,
                              word.empty() ? "missing" : bsp::excerpt(word),
                              fmt::join(choices.begin(), choices.end(), ", ")));
  }
}

constexpr std::string_view banner_mark = "matrixmarket";

/// The text of a comment line in lower case, without the leading percent signs.
std::string words_of_comment(std::string_view line) {
  std::string words(line.substr(std::min(line.find_first_not_of("% \t"), line.size())));
  std::ranges::transform(words, words.begin(), [](unsigned char c) { return std::tolower(c); });
  return words;
}

/// The banner's words after "%%MatrixMarket", in lower case.
std::string find_banner(SharedText& text) {
  std::string_view line;
  while (text.next_line(line)) {
    line = bsp::trimmed(line);
    if (!line.empty() && !line.starts_with('%')) break;
    if (is_matrix_banner(line)) return words_of_comment(line).substr(banner_mark.size());
    line = {};
  }
  throw BadLine(fmt::format(
      "not a Matrix Market file: expected a first line such as '%%MatrixMarket matrix coordinate "
      "real general', but found {}",
      line.empty() ? "none" : bsp::excerpt(line)));
}

void read_banner(std::string_view words, MatrixHeader& header) {
  const std::string_view object = take_word(words);
  const std::string_view format = take_word(words);
  const std::string_view field = take_word(words);
  const std::string_view symmetry = take_word(words);
  require_one_of(object, "object", {"matrix", "vector"});
  require_one_of(format, "format", {"coordinate", "array"});
  if (field == "complex") throw BadLine("the matrix is complex; only real matrices can be read");
  require_one_of(field, "field", {"real", "double", "integer", "unsigned-integer", "pattern"});
  if (!symmetry.empty()) {
    require_one_of(symmetry, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  }

  header.is_vector = object == "vector";
  header.is_dense = format == "array";
  header.is_pattern = field == "pattern";
  if (symmetry == "symmetric" || symmetry == "hermitian") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew_symmetric;
  if (header.is_dense && header.is_pattern) throw BadLine("an array cannot be a pattern");
}

void read_sizes(std::string_view line, MatrixHeader& header) {
  std::string_view rest = line;
  const auto bad_line = [&] {
    return BadLine(fmt::format("expected the size line, 'ROWS{}{}', but found {}",
                               header.is_vector ? "" : " COLUMNS",
                               header.is_dense ? "" : " ENTRIES", bsp::excerpt(line)));
  };
  const auto take_size = [&] {
    const auto size = parse_integer(take_word(rest));
    if (!size || *size < 0) throw bad_line();
    return *size;
  };
  header.rows = take_size();
  if (!header.is_vector) header.columns = take_size();
  if (!header.is_dense) header.entry_count = take_size();
  if (!take_word(rest).empty()) throw bad_line();
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    throw BadLine(
        fmt::format("the matrix is not square ({} x {}), so it cannot have the banner's symmetry",
                    header.rows, header.columns));
  }
}

/// The number of entries that the header declares. It is a double because it may overflow 64 bits.
double promised_entries(const MatrixHeader& header) {
  const auto rows = static_cast<double>(header.rows);
  if (!header.is_dense) return static_cast<double>(header.entry_count);
  if (header.symmetry == Symmetry::general) return rows * static_cast<double>(header.columns);
  return rows * (header.symmetry == Symmetry::symmetric ? rows + 1 : rows - 1) / 2;
}

}  // namespace

bool is_matrix_banner(std::string_view line) {
  return words_of_comment(line).starts_with(banner_mark);
}

std::string_view without_comment(std::string_view line) {
  return line.substr(0, line.find('%'));
}

MatrixHeader read_matrix_header(SharedText& text) {
  MatrixHeader header;
  read_banner(find_banner(text), header);
  std::string_view line;
  while (line.empty()) {
    if (!text.next_line(line)) throw BadLine("the file ends before its size line");
    line = bsp::trimmed(without_comment(line));
  }
  read_sizes(line, header);
  header.end = text.position();

  // An entry takes at least a digit and a separator.
  const std::uint64_t rest_bytes = text.size_bytes() - header.end.offset_bytes;
  if (2 * promised_entries(header) > static_cast<double>(rest_bytes + 1)) {
    throw BadLine(
        fmt::format("the size line promises {:.0f} entries, but only {} bytes follow; is "
                    "the file cut short?",
                    promised_entries(header), rest_bytes));
  }
  header.entry_count = static_cast<std::int64_t>(promised_entries(header));
  return header;
}

}  // namespace apps::io
