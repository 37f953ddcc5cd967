#include "io/matrix_market.hpp"

#include <optional>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/core/input_file.hpp>

#include "common/application.hpp"
#include "io/numbers.hpp"

namespace apps::io {
namespace {

std::int64_t parse_index(std::string_view word, std::string_view what, std::int64_t count) {
  if (word.empty()) throw BadLine(fmt::format("the {} is missing", what));
  const auto index = parse_integer(word);
  if (!index)
    throw BadLine(fmt::format("the {}, {}, is not a whole number", what, bsp::excerpt(word)));
  if (*index < 1 || *index > count) {
    throw BadLine(fmt::format("{} {} is outside 1..{}{}", what, *index, count,
                              *index == 0 ? "; Matrix Market counts from 1" : ""));
  }
  return *index - 1;
}

double parse_value(std::string_view word) {
  if (word.empty()) throw BadLine("the value is missing");
  const auto value = parse_real(word);
  if (!value)
    throw BadLine(fmt::format("the value, {}, is not a finite number", bsp::excerpt(word)));
  return *value;
}

void parse_line(std::string_view line, const MatrixHeader& header,
                std::vector<MatrixEntry>& entries) {
  line = without_comment(line);
  std::string_view word = take_word(line);
  if (header.is_dense) {
    for (; !word.empty(); word = take_word(line)) entries.push_back({0, 0, parse_value(word)});
  } else if (!word.empty()) {
    entries.push_back(
        {parse_index(word, "row", header.rows),
         header.is_vector ? 0 : parse_index(take_word(line), "column", header.columns),
         header.is_pattern ? 1 : parse_value(take_word(line))});
    word = take_word(line);
    if (!word.empty()) throw BadLine(bsp::excerpt(word) + " follows a complete entry");
  }
}

/// Fills in the row and column of a dense file's entries. They are stored column by column, and
/// only the lower triangle is stored if the matrix is symmetric or skew-symmetric.
void place_dense_entries(MatrixShare& share, std::int64_t entries_before) {
  const MatrixHeader& header = share.header;
  const auto top_row = [&](std::int64_t column) {
    if (header.symmetry == Symmetry::general) return std::int64_t{0};
    return header.symmetry == Symmetry::symmetric ? column : column + 1;
  };
  std::int64_t column = 0;
  std::int64_t place = entries_before;
  for (MatrixEntry& entry : share.entries) {
    for (; place >= header.rows - top_row(column); ++column) place -= header.rows - top_row(column);
    entry.row = top_row(column) + place++;
    entry.column = column;
  }
}

}  // namespace

MatrixShare read_matrix_market(bsp::World& world, const std::string& path) {
  MatrixShare share;
  const auto text = open_shared_text(
      world, path, [&](SharedText& opened) { share.header = read_matrix_header(opened); });
  const MatrixHeader& header = share.header;
  text->read_share(world, header.end,
                   [&](std::string_view line) { parse_line(line, header, share.entries); });

  const std::size_t total =
      bsp::all_reduce(world, share.entries.size(), std::plus{}, "count entries");
  if (std::cmp_not_equal(total, header.entry_count)) {
    throw Refusal(fmt::format("{}:{}: the size line promises {} entries, but the file holds {}",
                              path, header.end.lines_before, header.entry_count, total));
  }
  if (header.is_dense) {
    place_dense_entries(share, bsp::exclusive_scan(world, std::ssize(share.entries), 0, std::plus{},
                                                   "count entries"));
  }
  return share;
}

}  // namespace apps::io
