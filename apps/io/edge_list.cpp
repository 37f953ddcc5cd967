#include "io/edge_list.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

#include "io/line_share.hpp"
#include "io/numbers.hpp"

namespace apps::io {
namespace {

using Fields = std::vector<std::string_view>;

/// A space stands for any run of white space.
constexpr std::string_view separators = ";\t, ";
constexpr int most_heading_lines = 10;

std::string_view unquoted(std::string_view field) {
  field = bsp::trimmed(field);
  const bool is_quoted =
      field.size() > 1 && field.front() == field.back() && (field[0] == '"' || field[0] == '\'');
  return is_quoted ? bsp::trimmed(field.substr(1, field.size() - 2)) : field;
}

void split(std::string_view line, char separator, std::size_t most, Fields& fields) {
  fields.clear();
  while (!line.empty() && fields.size() < most) {
    if (separator == ' ') {
      fields.push_back(unquoted(take_word(line)));
      continue;
    }
    bool is_in_quotes = false;
    std::size_t end = 0;
    for (; end < line.size() && (is_in_quotes || line[end] != separator); ++end)
      is_in_quotes ^= line[end] == '"';
    fields.push_back(unquoted(line.substr(0, end)));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
}

/// A row of empty cells is blank. A spreadsheet's error value is no comment, but a lost edge.
bool is_blank_or_comment(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t,;\"");
  if (first == std::string_view::npos || line[first] == '%') return true;
  constexpr std::array cell_errors{"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                   "#NAME?", "#NUM!", "#NULL!"};
  return line[first] == '#' && std::ranges::none_of(cell_errors, [&](const char* error) {
           return line.substr(first).starts_with(error);
         });
}

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

class EdgeParser {
 public:
  /// At most one separator gives a line two ids, so each line may have its own.
  std::optional<Edge> parse(std::string_view line) {
    if (const auto edge = parse_with(line, separator_)) return edge;
    for (const char separator : separators) {
      const auto edge = parse_with(line, separator);
      if (!edge) continue;
      separator_ = separator;
      return edge;
    }
    return std::nullopt;
  }

  /// Takes the places of the two ids from a row of column names, if it names both.
  bool read_names(std::string_view line) {
    const auto place_of = [&](std::initializer_list<std::string_view> names) -> std::size_t {
      return std::ranges::find_if(fields_,
                                  [&](std::string_view field) {
                                    std::string name = letters_of(field);
                                    for (const std::string_view suffix : {"id", "node", "vertex"}) {
                                      if (name.ends_with(suffix))
                                        name.resize(name.size() - suffix.size());
                                    }
                                    return std::ranges::count(names, name) > 0;
                                  }) -
             fields_.begin();
    };
    split(line, likely_separator(line), line.size(), fields_);
    const std::array places{place_of({"source", "src", "from"}),
                            place_of({"target", "dst", "dest", "destination", "to"})};
    if (std::ranges::max(places) == fields_.size()) return false;
    places_ = places;
    return true;
  }

  /// Whether a line that is not an edge looks like one that has gone wrong.
  bool has_number(std::string_view line) {
    split(line, likely_separator(line), 2, fields_);
    return std::ranges::any_of(fields_, [](std::string_view field) {
      const std::size_t digit = field.find_first_not_of("+-.");
      return digit != std::string_view::npos &&
             std::isdigit(static_cast<unsigned char>(field[digit])) != 0;
    });
  }

  BadLine complaint(std::string_view line) {
    split(line, likely_separator(line), std::ranges::max(places_) + 1, fields_);
    for (const std::size_t place : places_) {
      if (place >= fields_.size() || fields_[place].empty()) break;
      if (parse_id(fields_[place])) continue;
      return BadLine{fmt::format(
          "{} is not a vertex id, which is a whole number from 0 to 2^64 - 1, written in full",
          bsp::excerpt(fields_[place]))};
    }
    return BadLine{"expected two vertex ids, but found " + bsp::excerpt(line)};
  }

 private:
  static char likely_separator(std::string_view line) {
    const auto* const found = std::ranges::find_if(
        separators, [&](char c) { return line.find(c) != std::string_view::npos; });
    return found == separators.end() ? ' ' : *found;
  }

  std::optional<Edge> parse_with(std::string_view line, char separator) {
    // Two tabs in a row leave a cell empty, and the next cell must not slip into its place.
    if (separator == ' ' && bsp::trimmed(line).find("\t\t") != std::string_view::npos)
      return std::nullopt;
    const std::size_t needed = std::ranges::max(places_) + 1;
    split(line, separator, needed, fields_);
    if (fields_.size() < needed) return std::nullopt;
    const auto source = parse_id(fields_[places_[0]]);
    const auto target = parse_id(fields_[places_[1]]);
    return source && target ? std::optional(Edge{*source, *target}) : std::nullopt;
  }

  std::array<std::size_t, 2> places_{0, 1};
  char separator_ = ' ';
  Fields fields_;
};

/// Passes over titles and column names. Returns where the edges start.
Position skip_heading(SharedText& text, EdgeParser& parser) {
  // A line with a number in it is a title only if a row of names follows.
  std::optional<Position> doubtful;
  std::optional<Position> first_unparsed;
  std::string_view line;
  int heading_lines = 0;
  for (Position start = text.position(); text.next_line(line); start = text.position()) {
    if (letters_of(line.substr(0, 16)).starts_with("matrixmarket")) {
      throw BadLine(
          "this is a Matrix Market file, whose size line would pass for an edge; remove the banner "
          "and that line");
    }
    if (is_blank_or_comment(line)) continue;
    if (parser.parse(line)) return doubtful.value_or(start);
    if (++heading_lines > most_heading_lines) break;
    if (!parser.has_number(line)) {
      doubtful.reset();
      if (parser.read_names(line)) return text.position();
    } else if (!doubtful) {
      doubtful = start;
    }
    // No edge may turn up at all, as when vertices have names. Then the second line is to blame.
    if (heading_lines == 2) first_unparsed = start;
  }
  return doubtful.value_or(first_unparsed.value_or(text.position()));
}

}  // namespace

std::vector<Edge> read_edge_list(bsp::World& world, const std::string& path) {
  EdgeParser parser;
  Position start;
  const auto text = open_shared_text(
      world, path, [&](SharedText& opened) { start = skip_heading(opened, parser); });
  std::vector<Edge> edges;
  text->read_share(world, start, [&](std::string_view line) {
    if (is_blank_or_comment(line)) return;
    const auto edge = parser.parse(line);
    if (!edge) throw parser.complaint(line);
    edges.push_back(*edge);
  });
  return edges;
}

}  // namespace apps::io
