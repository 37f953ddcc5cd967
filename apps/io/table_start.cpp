#include "io/table_start.hpp"

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

#include "io/fields.hpp"
#include "io/matrix_market_banner.hpp"
#include "io/numbers.hpp"

namespace apps::io {
namespace {

/// The name of the file format of which `line` is typical, or an empty string.
std::string_view format_of(std::string_view line, std::string_view line_before) {
  line = bsp::trimmed(line);
  std::string_view rest = line;
  const std::string_view word = take_word(rest);
  const std::string keyword = normalised(word);
  const std::string_view second = take_word(rest);

  if (word.starts_with('*') && (keyword == "vertices" || keyword == "network")) return "Pajek";
  if (word == "p" && !parse_id(second) && parse_id(take_word(rest)) && parse_id(take_word(rest)))
    return "DIMACS";
  if (word == "graph[" || (word == "graph" && second == "[") ||
      (word == "[" && bsp::trimmed(line_before) == "graph"))
    return "GML";
  if ((keyword == "digraph" || keyword == "graph" || keyword == "strict") && line.ends_with('{'))
    return "DOT";
  if (word.starts_with("<?xml") || word.starts_with("<graphml") || word.starts_with("<gexf"))
    return "XML, such as GraphML or GEXF";
  if (word.starts_with("nodedef>")) return "GDF";
  if (keyword == "dl" && (second.empty() || normalised(second).starts_with('n')))
    return "UCINET's DL";
  if (keyword == "ledagraph") return "LEDA";
  if (keyword.ends_with("adjacencygraph")) return "Ligra's adjacency format";
  if (line_before.empty() && (word == "{" || word == "[" || word.starts_with("{\"") ||
                              word.starts_with("[[") || word.starts_with("[{")))
    return "JSON";
  return {};
}

void refuse_other_formats(std::string_view line, std::string_view line_before) {
  if (line.starts_with("PK\3\4")) {
    throw BadLine("this is a zip archive or a workbook; unpack it, or save the sheet as CSV");
  }
  if (line.find('\0') != std::string_view::npos) throw BadLine("this is not a text file");
  if (const std::string_view format = format_of(line, line_before); !format.empty()) {
    throw BadLine(fmt::format(
        "the file is in another format, {}; convert it to an edge list or to Matrix Market",
        format));
  }
}

}  // namespace

TableStart read_table_start(SharedText& text) {
  constexpr std::size_t most_lines = 1000;
  constexpr std::size_t most_bytes = std::size_t{256} << 10;
  TableStart table;
  std::size_t bytes = 0;
  bool has_row = false;
  std::string_view line;
  for (Position start = text.position();
       table.lines.size() < most_lines && bytes < most_bytes && text.next_line(line);
       start = text.position()) {
    if (is_blank(line)) continue;
    if (is_comment(line)) {
      if (!has_row && is_matrix_banner(line))
        throw BadLine("a Matrix Market file must start with this banner; remove the lines above");
      if (!table.lines.empty()) continue;
      if (table.first_comment.empty()) table.first_comment = line;
      table.last_comment = line;
      continue;
    }
    if (!has_row) {
      refuse_other_formats(line, table.lines.empty() ? "" : table.lines.back().text);
      has_row = stands_for_number(bsp::trimmed(line));
    }
    bytes += line.size();
    table.lines.push_back({std::string(line), start});
  }
  return table;
}

}  // namespace apps::io
