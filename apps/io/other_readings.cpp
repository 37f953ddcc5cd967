#include "io/other_readings.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "io/numbers.hpp"

namespace apps::io {
namespace {

/// Up to this many columns, a small edge list with weights and times can match a shape by chance.
constexpr std::size_t widest_by_chance = 4;

bool is_id(std::string_view field) {
  return parse_id(field).has_value();
}

/// Whether every cell is a number for which `holds(row, column, value)` is true.
template <class Predicate>
bool all_cells(std::span<const Fields> rows, Predicate holds) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows[i].size(); ++j) {
      const auto value = parse_real(rows[i][j]);
      if (!value || !holds(i, j, *value)) return false;
    }
  }
  return true;
}

/// Tests a file's shape against other formats. It sees the first rows, from the source's column on
/// so that row names are left out, and a summary of the whole file.
class Shape {
 public:
  Shape(const EdgeLayout& layout, const LaterEdges& later) : layout_(layout), later_(later) {
    for (const Line& line : layout.rows) {
      Fields& row = rows_.emplace_back(fields_of(line.text, layout.separator));
      row.resize(filled_width(row));
      row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(layout.places[0]));
    }
    width_ = rows_[0].size();
    is_even_ = all_rows([&](const Fields& row) { return row.size() == width_; });
    has_only_ids_ = all_rows([](const Fields& row) { return std::ranges::all_of(row, is_id); });
  }

  /// Whether the rows may be an adjacency matrix, possibly below a row of vertex ids.
  [[nodiscard]] bool may_be_matrix() const {
    if (width_ < 3 || !is_even_ || later_.count == 0) return false;
    if (all_cells(rows_, [](auto, auto, double value) { return value == 0 || value == 1; }))
      return true;
    if (later_.count + 1 != width_ && later_.count != width_) return false;
    const auto square = std::span(rows_).subspan(later_.count == width_ ? 1 : 0);
    if (width_ > widest_by_chance) return all_cells(square, [](auto...) { return true; });
    return all_cells(square, [](auto i, auto j, double value) { return i != j || value == 0; }) ||
           (square.size() == width_ && all_cells(square, [&](auto i, auto j, double value) {
              return parse_real(square[j][i]) == value;
            }));
  }

  /// Whether the file may be a 2 x m array, with the sources in one row and the targets in the
  /// other.
  [[nodiscard]] bool may_be_transposed() const {
    return later_.count == 1 && width_ > widest_by_chance && has_only_ids_;
  }

  /// METIS has a row for each of n vertices, and lists each of m edges at both its ends.
  [[nodiscard]] bool may_be_metis() const {
    const std::uint64_t n = id(0, 0);
    const std::uint64_t m = id(0, 1);
    return has_only_ids_ && n >= 3 && later_.count == n && m >= n / 2 && m <= n * width_ &&
           2 * m % n == 0 && 2 * m / n <= width_ && (2 * m / n == width_ || width_ > 2) &&
           later_.least_id >= 1 && (later_.largest_id <= n || width_ > 2) && rows_list_each_other();
  }

  /// Whether the first row may hold the numbers of vertices and edges, as "n m", "m n" or "n n m".
  /// m may count an edge and its reverse as one.
  [[nodiscard]] bool may_start_with_counts() const {
    const auto counts = [&](std::uint64_t n, std::uint64_t m) {
      return later_.count > 0 && std::max(n, m) > 2 && later_.largest_id <= n && m == later_.count;
    };
    const std::uint64_t a = id(0, 0);
    const std::uint64_t b = id(0, 1);
    return counts(a, b) || (a > 2 && counts(b, a)) ||
           (b <= later_.count && counts(a, 2 * b) && has_reverse_edges()) ||
           (width_ == 3 && counts(std::max(a, b), id(0, 2)));
  }

  /// An adjacency list can have rows of equal length, if a spreadsheet has padded them or all
  /// vertices have the same degree.
  [[nodiscard]] bool may_be_adjacency_list() const {
    if (!has_only_ids_ || later_.count == 0) return false;
    if (!is_even_) return true;
    return width_ > 2 && is_numbered() && all_rows([&](const Fields& row) {
             return std::set(row.begin(), row.end()).size() == width_ &&
                    std::ranges::all_of(
                        row, [&](auto field) { return parse_id(field) <= last_row_number(); });
           });
  }

  [[nodiscard]] bool may_have_row_numbers() const {
    if (width_ < 3 || later_.count == 0 || !is_numbered() ||
        !all_rows([](const Fields& row) { return row.size() > 2 && is_id(row[2]); }))
      return false;
    // Exported tables seldom use spaces, so with those a weighted path, ring or tree is more
    // likely.
    return layout_.separator != blanks ||
           !lead_to_each_other(layout_.rows, blanks, last_row_number() + 1);
  }

  /// Whether the first column may be a key, with the edges in the next two. Those two must have
  /// similar ranges, and the first must mostly ascend, like an index with gaps, or be far larger,
  /// like times or event ids.
  [[nodiscard]] bool may_have_key_first() const {
    constexpr std::size_t fewest_rows = 5;
    if (rows_.size() < fewest_rows || width_ < 3 || !is_even_ ||
        !all_rows([](const Fields& row) { return is_id(row[2]); }))
      return false;
    std::array<std::uint64_t, 3> largest{};
    std::size_t rise_count = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (const std::size_t place : {0, 1, 2})
        largest[place] = std::max(largest[place], id(row, place));
      if (row > 0 && id(row, 0) > id(row - 1, 0)) ++rise_count;
    }
    const auto [low, high] = std::minmax(largest[1], largest[2]);
    if (high / 2 > low) return false;
    return largest[0] / 4 > high ||
           (5 * rise_count >= 4 * (rows_.size() - 1) && !has_sources_among_targets());
  }

  /// Unquoted thousands separators split two ids into four fields or more.
  [[nodiscard]] bool may_have_grouped_ids() const {
    return width_ >= 4 && has_only_ids_ &&
           (layout_.separator == ',' || layout_.separator == blanks) &&
           all_rows([](const Fields& row) {
             return row[1].size() == 3 && row.back().size() == 3 &&
                    std::ranges::all_of(row, [](auto field) { return field.size() <= 3; }) &&
                    std::ranges::count_if(row, [](auto field) { return field.size() < 3; }) <= 2;
           });
  }

  /// Whether the first row may be the header "0,1" that pandas writes for unnamed columns.
  [[nodiscard]] bool may_start_with_column_numbers() const {
    for (std::size_t place = 0; place < width_; ++place) {
      if (rows_[0][place] != std::to_string(place)) return false;
    }
    return layout_.separator == ',' && later_.count > 1 && later_.least_id > 2;
  }

 private:
  template <class Predicate>
  [[nodiscard]] bool all_rows(Predicate holds) const {
    return std::ranges::all_of(rows_, holds);
  }

  [[nodiscard]] std::uint64_t id(std::size_t row, std::size_t place) const {
    return parse_id(rows_[row][place]).value_or(0);
  }

  /// Whether the first two columns share more values than the second and third do, as in a path or
  /// a tree with weights.
  [[nodiscard]] bool has_sources_among_targets() const {
    std::array<std::set<std::uint64_t>, 3> values;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (const std::size_t place : {0, 1, 2}) values[place].insert(id(row, place));
    }
    const auto shared_with = [&](std::size_t place) {
      return std::ranges::count_if(values[1], [&](auto id) { return values[place].contains(id); });
    };
    return 4 * shared_with(0) >= 3 * std::ssize(values[1]) && shared_with(0) > shared_with(2);
  }

  [[nodiscard]] bool is_numbered() const { return are_numbered(layout_.rows, layout_.separator); }

  [[nodiscard]] std::uint64_t last_row_number() const { return id(0, 0) + later_.count; }

  /// Whether the last or last but one field of row i is a vertex whose row lists i. The other may
  /// be a weight.
  [[nodiscard]] bool rows_list_each_other() const {
    const auto lists = [&](std::uint64_t row, std::size_t vertex) {
      return row > 0 && row <= later_.count &&
             (row >= rows_.size() || std::ranges::count(rows_[row], vertex, parse_id) > 0);
    };
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      const std::size_t last = rows_[i].size() - 1;
      if (!lists(id(i, last), i) && !lists(id(i, last - 1), i)) return false;
    }
    return true;
  }

  /// Whether every edge's reverse is listed too. Assumed true if the file extends beyond `rows_`.
  [[nodiscard]] bool has_reverse_edges() const {
    if (rows_.size() <= later_.count) return true;
    std::set<std::pair<std::uint64_t, std::uint64_t>> edges;
    for (std::size_t i = 1; i < rows_.size(); ++i) edges.emplace(id(i, 0), id(i, 1));
    return std::ranges::all_of(
        edges, [&](const auto& edge) { return edges.contains({edge.second, edge.first}); });
  }

  const EdgeLayout& layout_;
  const LaterEdges& later_;
  std::vector<Fields> rows_;
  std::size_t width_ = 0;
  bool is_even_ = false;
  bool has_only_ids_ = false;
};

std::string find_other_format(const TableStart& table, const EdgeLayout& layout,
                              const Shape& shape) {
  constexpr std::string_view convert = "convert it to an edge list or to Matrix Market";
  if (shape.may_be_matrix()) return fmt::format("the file may be an adjacency matrix; {}", convert);
  if (table.first_comment.starts_with("% bip ")) {
    return "this is a bipartite KONECT graph, whose two columns number their vertices separately; "
           "add an offset to one column and remove the first line";
  }
  if (shape.may_be_transposed()) return "the edges may stand in columns; write one in each row";
  if (layout.places[0] > 0) return "";
  // A row of counts may also follow a title that was taken for column names, so the names are not
  // consulted here.
  if (shape.may_be_metis()) return fmt::format("the file may be in METIS format; {}", convert);
  if (shape.may_start_with_counts())
    return "this row may give the numbers of vertices and edges; if so, remove it";
  if (shape.may_have_grouped_ids())
    return "the ids may have thousands separators; write them without";
  if (layout.names.empty() && shape.may_start_with_column_numbers())
    return "this row may be the column numbers that pandas writes; if so, remove it";
  if (layout.names.empty() && shape.may_be_adjacency_list()) {
    return fmt::format("the file may be an adjacency list{}; {}",
                       shape.may_have_row_numbers()
                           ? ", or have row numbers first, for which give --columns 2,3"
                           : "",
                       convert);
  }
  // A file with a comment was not written by pandas or R, which are what adds row numbers.
  if (table.first_comment.empty() && shape.may_have_row_numbers())
    return "the first column may be row numbers; if so, give --columns 2,3";
  return "";
}

}  // namespace

std::string find_other_reading(const TableStart& table, const EdgeLayout& layout,
                               const LaterEdges& later) {
  const Shape shape(layout, later);
  std::string reading = find_other_format(table, layout, shape);
  if (const std::size_t source = layout.places[0];
      reading.empty() && layout.places[1] == source + 1 && shape.may_have_key_first()) {
    reading =
        fmt::format("column {} may be row numbers, keys or times; if so, give --columns {},{}",
                    source + 1, source + 2, source + 3);
  }
  if (reading.empty()) return "";
  return fmt::format("{}. If each row is an edge as it stands, give --columns {},{}", reading,
                     layout.places[0] + 1, layout.places[1] + 1);
}

}  // namespace apps::io
