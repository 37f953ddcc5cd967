#pragma once

#include <string>
#include <string_view>
#include <vector>

// The lines of a table in a text file, and their fields.

namespace apps::io {

using Fields = std::vector<std::string_view>;

/// As a separator: any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// Sets `fields` to those of `line`, without their quotes and without a comment at the end. What
/// stands in double quotes or in braces, as networkx writes an edge's attributes, is one field.
/// Returns false if the last field's quote is not closed.
bool split_fields(std::string_view line, char separator, Fields& fields);
[[nodiscard]] Fields fields_of(std::string_view line, char separator);

/// The number of fields up to the last that is not empty.
[[nodiscard]] std::size_t filled_width(const Fields& fields);

/// The separator of a row that has whole numbers in it.
[[nodiscard]] char separator_of(std::string_view row);
/// "commas", for a message.
[[nodiscard]] std::string_view separator_name(char separator);

/// A row of empty cells is blank.
[[nodiscard]] bool is_blank(std::string_view line);
/// A spreadsheet's error value, such as #N/A, is no comment.
[[nodiscard]] bool is_comment(std::string_view line);

/// Whether `field` is a whole number with thousands separators: 1,234 or 1.234.567 or 1 234.
[[nodiscard]] bool has_grouped_digits(std::string_view field);
/// Whether it is a vertex id, or would be one without its thousands separators.
[[nodiscard]] bool is_whole_number(std::string_view field);
/// Whether it starts as a number does, or is a mark for a missing one, such as NA.
[[nodiscard]] bool stands_for_number(std::string_view field);

/// The letters and digits of `text` in lower case, by which names are compared.
[[nodiscard]] std::string normalised(std::string_view text);

}  // namespace apps::io
