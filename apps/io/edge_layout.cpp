#include "io/edge_layout.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "common/parse.hpp"
#include "io/numbers.hpp"

namespace apps::io {
namespace {

constexpr std::size_t most_heading_lines = 10;

bool has_id_at(const Fields& row, std::size_t place) {
  return place < row.size() && is_whole_number(row[place]);
}

Fields own_fields(const Line& line) {
  return fields_of(line.text, separator_of(line.text));
}

/// pandas numbers the columns of a table that has no names: ",0,1".
bool is_numbered_header(const Fields& fields) {
  for (std::size_t place = 1; place < fields.size(); ++place) {
    if (fields[place] != std::to_string(place - 1)) return false;
  }
  return fields.size() > 2 && fields[0].empty();
}

/// Whether `line` can be a title or column names, as opposed to a malformed data row.
bool is_words(const Line& line) {
  const Fields fields = own_fields(line);
  return is_numbered_header(fields) ||
         std::ranges::none_of(std::span(fields).first(std::min<std::size_t>(fields.size(), 2)),
                              stands_for_number);
}

std::optional<std::size_t> place_of_name(const Fields& names, std::string_view name) {
  if (std::ranges::count(names, name) == 1) return std::ranges::find(names, name) - names.begin();
  if (std::ranges::count(names, normalised(name), normalised) != 1) return std::nullopt;
  return std::ranges::find(names, normalised(name), normalised) - names.begin();
}

std::string listed(const Fields& names) {
  constexpr std::size_t most = 12;
  std::vector<std::string> shown;
  for (const std::string_view name : std::span(names).first(std::min(names.size(), most)))
    shown.push_back(bsp::excerpt(name));
  return fmt::format("{}{}", fmt::join(shown, ", "), names.size() > most ? ", ..." : "");
}

class LayoutFinder {
 public:
  LayoutFinder(const TableStart& table, const ColumnChoice& choice, const std::string& path)
      : table_(table), lines_(table.lines), choice_(choice), path_(path) {}

  EdgeLayout find() {
    const std::size_t first = find_first_row();
    layout_.rows = lines_.subspan(first);
    if (layout_.rows.empty()) return layout_;
    layout_.separator = separator_of(lines_[first].text);
    row_ = fields_of(lines_[first].text, layout_.separator);
    names_line_ = lines_[first > 0 ? first - 1 : 0].number();
    if (first > 0) {
      read_names(lines_[first - 1]);
    } else {
      read_names_from_comment();
    }
    if (choice_) {
      take_chosen_columns(*choice_);
    } else if (!layout_.names.empty() && !take_named_ends()) {
      take_first_unexplained_columns();
    }
    return layout_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw bsp::FileError(path_, names_line_, cause);
  }

  /// The column, counted from 0, that the user chose by number for the source (`end` 0) or the
  /// target (`end` 1). Empty if it was chosen by name, or not at all.
  [[nodiscard]] std::optional<std::size_t> chosen_place(std::size_t end) const {
    const auto number = choice_ ? parse_all<std::size_t>((*choice_)[end]) : std::nullopt;
    return number ? std::optional(*number - 1) : std::nullopt;
  }

  [[nodiscard]] bool names_both_ends(const Fields& names) const {
    if (!choice_ || (chosen_place(0) && chosen_place(1)))
      return !source_columns(names).empty() && !target_columns(names).empty();
    return (chosen_place(0) || place_of_name(names, (*choice_)[0])) &&
           (chosen_place(1) || place_of_name(names, (*choice_)[1]));
  }

  [[nodiscard]] bool is_plain_row(const Line& line) const {
    const Fields fields = own_fields(line);
    return !is_numbered_header(fields) && has_id_at(fields, chosen_place(0).value_or(0)) &&
           has_id_at(fields, chosen_place(1).value_or(1));
  }

  /// Whether `lines_[index]` has a name for each field of the next line, or for all but the first.
  [[nodiscard]] bool fits_next_line(std::size_t index) const {
    const char separator = separator_of(lines_[index + 1].text);
    const std::size_t names = fields_of(lines_[index].text, separator).size();
    const std::size_t fields = fields_of(lines_[index + 1].text, separator).size();
    return names >= 2 && (names == fields || names + 1 == fields);
  }

  [[nodiscard]] std::size_t find_first_row() const {
    const std::size_t window = std::min(lines_.size(), most_heading_lines + 1);
    std::size_t plain = 0;
    while (plain < window && !is_plain_row(lines_[plain])) ++plain;

    // Every line below recognised column names is a data row, even if it is malformed.
    for (std::size_t next = std::min(plain + 1, window); next-- > 1;) {
      const Line& line = lines_[next - 1];
      if (fits_next_line(next - 1) && names_both_ends(own_fields(line)) &&
          (!is_words(lines_[next]) ||
           std::ranges::count_if(own_fields(lines_[next]), is_whole_number) >= 2 ||
           own_fields(line).size() == 2 || separator_of(line.text) != blanks))
        return next;
    }
    // A line with a number in it is a title only if a line of words follows.
    if (plain < window) {
      while (plain > 0 && !is_words(lines_[plain - 1])) --plain;
      return plain;
    }
    // No row starts with two ids, as when the first column has labels or the vertices have names.
    for (std::size_t next = 1; next < window && is_words(lines_[next - 1]); ++next) {
      if (fits_next_line(next - 1)) return next;
    }
    return !lines_.empty() && is_words(lines_[0]) ? 1 : 0;
  }

  /// Whether any column but the first two might hold vertices.
  [[nodiscard]] bool has_further_ids() const {
    return row_.size() > 2 && std::any_of(row_.begin() + 2, row_.end(), is_whole_number);
  }

  void read_names(const Line& line) {
    Fields names = fields_of(line.text, layout_.separator);
    if (names.size() < 2 && names_both_ends(own_fields(line))) names = own_fields(line);
    if (filled_width(names) < 2) return;
    if (filled_width(names) <= row_.size() && filled_width(row_) <= names.size()) {
      names.resize(row_.size());
      layout_.names = std::move(names);
    } else if (names.size() + 1 == row_.size()) {
      read_names_short_of_one(line, std::move(names));
    } else if (names_both_ends(names) && (has_further_ids() || layout_.separator != blanks) &&
               !(chosen_place(0) && chosen_place(1))) {
      refuse_unequal_counts(names,
                            "give each column a name, and write ids without thousands separators");
    }
  }

  [[noreturn]] void refuse_unequal_counts(const Fields& names, std::string_view advice) const {
    refuse(fmt::format("there are {} column names, but the row below has {} fields; {}",
                       names.size(), row_.size(), advice));
  }

  /// Handles a header with one name fewer than the rows have fields. R's write.table gives its row
  /// names no header, but the line may also be a title, or lack the name of the last column.
  void read_names_short_of_one(const Line& line, Fields names) {
    const bool is_no_title = names_both_ends(names) || are_a_pair(names[0], names[1]) ||
                             layout_.separator != blanks || line.text.starts_with('"');
    const bool has_ids_after_first =
        std::count_if(row_.begin() + 1, row_.end(), is_whole_number) >= 2;
    // With spaces as the separator, pandas starts the names with one.
    if (has_ids_after_first &&
        (has_row_names() || ((is_no_title || line.text.starts_with(' ')) && has_row_numbers()))) {
      names.insert(names.begin(), "");
      layout_.names = std::move(names);
      return;
    }
    if (chosen_place(0) && chosen_place(1)) return;
    if (has_ids_after_first && (has_distinct_first_fields() || layout_.separator == ',')) {
      refuse_unequal_counts(names,
                            "give --columns 2,3 if the first is a row name, or else --columns 1,2");
    }
    if (!names_both_ends(names)) return;
    names.emplace_back();
    layout_.names = std::move(names);
  }

  /// Whether the first field is a row name: it is not a number, or it is quoted while other fields
  /// are not, as R writes it.
  [[nodiscard]] bool has_row_names() const {
    const std::string_view text = bsp::trimmed(layout_.rows[0].text);
    return !stands_for_number(row_[0]) ||
           (text.starts_with('"') && std::ranges::count(text, '"') < 2 * std::ssize(row_));
  }

  [[nodiscard]] bool has_row_numbers() const {
    return are_numbered(layout_.rows, layout_.separator) &&
           !lead_to_each_other(layout_.rows, layout_.separator, layout_.rows.size() + 1);
  }

  [[nodiscard]] bool has_distinct_first_fields() const {
    std::set<std::string_view> seen;
    return std::ranges::all_of(layout_.rows, [&](const Line& row) {
      return seen.insert(fields_of(row.text, layout_.separator).at(0)).second;
    });
  }

  /// SNAP and numpy.savetxt write the names as a comment.
  void read_names_from_comment() {
    const std::string_view comment = table_.last_comment;
    const std::string_view text =
        comment.substr(std::min(comment.find_first_not_of("#% "), comment.size()));
    for (const char separator : {layout_.separator, separator_of(text)}) {
      const Fields names = fields_of(text, separator);
      if (names.size() != row_.size() || !names_both_ends(names)) continue;
      // A sentence may also contain these words, as in "edges from A to B".
      const std::size_t ends = source_columns(names).size() + target_columns(names).size();
      const auto is_understood = [](std::string_view name) {
        return names_row_numbers(name) || names_an_attribute(name) || normalised(name) == "id";
      };
      if (choice_ || separator != blanks ||
          (ends == 2 && source_columns(names)[0] + target_columns(names)[0] == 1) ||
          ends + std::ranges::count_if(names, is_understood) == names.size())
        layout_.names = names;
    }
  }

  void take_chosen_columns(const std::array<std::string, 2>& choice) {
    for (const std::size_t end : {0, 1}) {
      const std::string& wanted = choice[end];
      const auto place =
          chosen_place(end) ? chosen_place(end) : place_of_name(layout_.names, wanted);
      if (place && *place >= row_.size())
        refuse(fmt::format("--columns asks for column {}, but there are {}", wanted, row_.size()));
      if (!place) {
        refuse(fmt::format("--columns asks for {}, but {}", bsp::excerpt(wanted),
                           layout_.names.empty() ? "no line has that name among one for each "
                                                   "column; give numbers, as in --columns 1,2"
                                                 : "that is not the name of exactly one of " +
                                                       listed(layout_.names)));
      }
      layout_.places[end] = *place;
    }
    if (layout_.places[0] == layout_.places[1]) refuse("--columns asks for one column twice");
    layout_.is_certain = true;
  }

  [[noreturn]] void refuse_doubtful_names() const {
    refuse(fmt::format(
        "the names do not tell which two of the columns {} hold the vertices; give --columns A,B, "
        "by name or by number from 1",
        listed(layout_.names)));
  }

  [[nodiscard]] bool may_be_title() const {
    return layout_.separator == blanks && !layout_.names[0].empty();
  }

  bool take_named_ends() {
    std::array ends{source_columns(layout_.names), target_columns(layout_.names)};
    if (ends[0].empty() || ends[1].empty()) return false;
    for (const std::size_t end : {0, 1}) {
      if (ends[end].size() > 1)
        std::erase_if(ends[end], [&](std::size_t place) { return !has_id_at(row_, place); });
      if (ends[end].size() != 1) refuse_doubtful_names();
      layout_.places[end] = ends[end][0];
    }
    // "From A to B" may be a title.
    const auto [low, high] = std::ranges::minmax(layout_.places);
    if (may_be_title() && high > low + 1) refuse_doubtful_names();
    layout_.is_certain = true;
    return true;
  }

  void take_first_unexplained_columns() {
    const Fields& names = layout_.names;
    if (filled_width(names) == 2 && !names_row_numbers(names[0]) && layout_.separator == blanks &&
        !normalised(names[1]).starts_with("weight"))
      return;
    std::vector<std::size_t> left;
    for (std::size_t place = 0; place < names.size(); ++place) {
      if (!names_row_numbers(names[place]) && !names_an_attribute(names[place]))
        left.push_back(place);
    }
    const auto is_pair_at = [&](std::size_t index) {
      return index + 1 < left.size() && are_a_pair(names[left[index]], names[left[index + 1]]);
    };
    if (left.size() < 2) refuse_doubtful_names();
    // A column "id" may hold the edge's id or the source's.
    const bool starts_with_id = normalised(names[left[0]]) == "id";
    if (starts_with_id && is_pair_at(1)) {
      left.erase(left.begin());
    } else if (left.size() > 2 && has_id_at(row_, left[2]) && !is_pair_at(0) &&
               (starts_with_id || is_pair_at(1))) {
      refuse_doubtful_names();
    }
    layout_.places = {left[0], left[1]};
    if (std::ranges::count(source_columns(names), left[1]) +
            std::ranges::count(target_columns(names), left[0]) >
        0)
      refuse_doubtful_names();
    // Words with spaces between them may be a title, as "Edge list sample" is.
    if (layout_.places != Places{0, 1} && may_be_title() && !is_pair_at(0)) refuse_doubtful_names();
    layout_.is_certain =
        left.size() == 2 && (is_pair_at(0) || (names.size() > 2 && !may_be_title()));
  }

  const TableStart& table_;
  std::span<const Line> lines_;
  const ColumnChoice& choice_;
  const std::string& path_;
  EdgeLayout layout_;
  /// The fields of the first data row.
  Fields row_;
  std::uint64_t names_line_ = 1;
};

}  // namespace

EdgeLayout find_edge_layout(const TableStart& table, const ColumnChoice& choice,
                            const std::string& path) {
  return LayoutFinder(table, choice, path).find();
}

bool are_numbered(std::span<const Line> rows, char separator) {
  const auto number_of = [&](const Line& row) {
    return parse_id(fields_of(row.text, separator).at(0));
  };
  std::uint64_t next = number_of(rows[0]) == 0U ? 0 : 1;
  return std::ranges::all_of(rows, [&](const Line& row) { return number_of(row) == next++; });
}

bool lead_to_each_other(std::span<const Line> rows, char separator, std::uint64_t last_vertex) {
  return std::ranges::all_of(rows, [&](const Line& line) {
    const Fields row = fields_of(line.text, separator);
    return row.size() > 1 && row[0] != row[1] && parse_id(row[1]).value_or(0) <= last_vertex;
  });
}

}  // namespace apps::io
