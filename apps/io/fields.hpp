#pragma once

#include <string>
#include <string_view>
#include <vector>

// Splits the lines of a table in a text file into fields, and classifies lines and fields.

namespace apps::io {

using Fields = std::vector<std::string_view>;

/// The separator value that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// Sets `fields` to those of `line`, without their quotes and without a comment at the end. What
/// stands in double quotes or in braces, as networkx writes an edge's attributes, is one field.
/// Returns false if the last field's quote is not closed.
bool split_fields(std::string_view line, char separator, Fields& fields);
[[nodiscard]] Fields fields_of(std::string_view line, char separator);

/// The number of fields up to the last that is not empty.
[[nodiscard]] std::size_t filled_width(const Fields& fields);

/// Guesses the separator of `row`, preferring one that yields whole numbers.
[[nodiscard]] char separator_of(std::string_view row);
/// The separator's name for an error message, such as "commas".
[[nodiscard]] std::string_view separator_name(char separator);

/// Whether `line` has no content. A row of empty cells counts as blank.
[[nodiscard]] bool is_blank(std::string_view line);
/// Whether `line` starts with # or %, other than in a spreadsheet's error value such as #N/A.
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
