#include "io/fields.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <bsp/core/input_file.hpp>

#include "io/numbers.hpp"

namespace apps::io {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\f';
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Whether `text` starts with a spreadsheet's error value, and not with a comment. The values are
/// translated (#N/A to #NV, #REF! to #BEZUG!), so they are recognised by their form. A cell that is
/// too narrow is filled with #.
bool starts_with_cell_error(std::string_view text) {
  const std::string_view cell = text.substr(0, text.find_first_of(" \t,;|\""));
  if (cell.size() < 2 || cell[0] != '#' || is_digit(cell[1]) ||
      std::ranges::any_of(cell, [](unsigned char c) { return std::islower(c) != 0; }))
    return false;
  if (cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") || cell == "#NV")
    return cell.size() > 2;
  const std::string_view rest = text.substr(cell.size());
  return cell.find_first_not_of('#') == npos &&
         (rest.size() > 1 && rest[0] != ' ' && is_digit(rest[1]));
}

/// `text` must not be empty.
bool starts_comment(std::string_view text) {
  return text[0] == '%' || (text[0] == '#' && !starts_with_cell_error(text));
}

/// Where the quotes or braces with which `text` starts are closed; 0 if it starts with neither,
/// and npos for a quote that stays open.
std::size_t end_of_enclosure(std::string_view text, char separator) {
  if (text.starts_with('{')) return text.rfind('}') == npos ? 0 : text.rfind('}');
  if (!text.starts_with('"')) return 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    // CSV doubles a quote inside a field, and R's write.table puts a backslash before it.
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\"\"") || (separator == blanks && rest.starts_with("\\\""))) {
      ++at;
    } else if (rest[0] == '"') {
      return at;
    }
  }
  return npos;
}

std::string_view unquoted(std::string_view field) {
  while (!field.empty() && is_space(field.back())) field.remove_suffix(1);
  const bool is_quoted =
      field.size() > 1 && field.front() == field.back() && (field[0] == '"' || field[0] == '\'');
  return is_quoted ? bsp::trimmed(field.substr(1, field.size() - 2)) : field;
}

}  // namespace

bool split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const bool has_blanks = separator == blanks;
  while (true) {
    while (!line.empty() && is_space(line[0]) && (has_blanks || line[0] != separator))
      line.remove_prefix(1);
    if (has_blanks && (line.empty() || starts_comment(line))) return true;

    std::size_t end = end_of_enclosure(line, separator);
    if (end == npos) {
      fields.push_back(line);
      return false;
    }
    while (end < line.size() && (has_blanks ? !is_space(line[end]) : line[end] != separator)) ++end;
    fields.push_back(unquoted(line.substr(0, end)));
    if (end == line.size()) return true;
    line.remove_prefix(end + 1);
  }
}

Fields fields_of(std::string_view line, char separator) {
  Fields fields;
  split_fields(line, separator, fields);
  return fields;
}

std::size_t filled_width(const Fields& fields) {
  std::size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

char separator_of(std::string_view row) {
  // Commas come last, since they also group digits and mark decimals.
  for (const char separator : {';', '\t', '|', blanks, ','}) {
    const Fields fields = fields_of(row, separator);
    // Consecutive tabs mark an empty cell, which splitting at blanks would lose, shifting the rest.
    if (separator == blanks && bsp::trimmed(row).find("\t\t") != npos) continue;
    if (separator == blanks && row.starts_with('\t') && fields_of(row, '\t').size() > 2) continue;
    if (fields.size() >= 2 && is_whole_number(fields[0]) && is_whole_number(fields[1]))
      return separator;
  }
  for (const int least_numbers : {2, 1, 0}) {
    for (const char separator : {';', '\t', ',', '|', blanks}) {
      const Fields fields = fields_of(row, separator);
      if (fields.size() >= 2 && std::ranges::count_if(fields, is_whole_number) >= least_numbers)
        return separator;
    }
  }
  return blanks;
}

std::string_view separator_name(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case '|':
      return "bars";
    default:
      return "spaces";
  }
}

bool is_blank(std::string_view line) {
  return std::ranges::all_of(
      line, [](char c) { return is_space(c) || c == ',' || c == ';' || c == '|' || c == '"'; });
}

bool is_comment(std::string_view line) {
  while (!line.empty() && (is_space(line[0]) || line[0] == '"')) line.remove_prefix(1);
  return !line.empty() && starts_comment(line);
}

bool has_grouped_digits(std::string_view field) {
  const std::size_t first = std::ranges::find_if_not(field, is_digit) - field.begin();
  if (first == 0 || first > 3 || field[0] == '0') return false;
  field.remove_prefix(first);
  for (const std::string_view mark : {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"}) {
    std::string_view rest = field;
    while (rest.starts_with(mark) && rest.size() >= mark.size() + 3 &&
           std::ranges::all_of(rest.substr(mark.size(), 3), is_digit)) {
      rest.remove_prefix(mark.size() + 3);
      if (rest.empty()) return true;
    }
  }
  return false;
}

bool is_whole_number(std::string_view field) {
  return parse_id(field) || has_grouped_digits(field);
}

bool stands_for_number(std::string_view field) {
  // readr calls unnamed columns ...1, ...2 and so on.
  const std::size_t digit = field.starts_with("...") ? npos : field.find_first_not_of("+-.");
  if (digit != npos && is_digit(field[digit])) return true;
  const std::string word = normalised(field);
  return word == "na" || word == "nan" || word == "null" || word == "none" ||
         starts_with_cell_error(field);
}

std::string normalised(std::string_view text) {
  std::string letters;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || c >= 0x80) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

}  // namespace apps::io
