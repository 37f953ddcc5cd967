#include "io/edge_list.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/core/input_file.hpp>

#include "common/application.hpp"
#include "io/numbers.hpp"
#include "io/other_readings.hpp"

namespace apps::io {
namespace {

/// Parses rows, and requires each to have the layout of the first.
class RowParser {
 public:
  explicit RowParser(const EdgeLayout& layout) : layout_(layout), first_(layout.rows[0]) {
    const Fields fields = fields_of(first_.text, layout.separator);
    field_count_ = fields.size();
    filled_width_ = filled_width(fields);
  }

  /// Throws BadLine.
  Edge parse(std::string_view line) {
    // Spaces and tabs look alike in an editor, so they count as one separator.
    const bool lacks_tabs = layout_.separator == '\t' && line.find('\t') == std::string_view::npos;
    if (!split_fields(line, lacks_tabs ? blanks : layout_.separator, fields_))
      throw BadLine("a quote is not closed; a cell may not hold a line break");
    if (fields_.size() != field_count_ && filled_width(fields_) != filled_width_)
      throw BadLine(why_uneven(line));
    return {id_at(layout_.places[0], line), id_at(layout_.places[1], line)};
  }

 private:
  [[nodiscard]] std::uint64_t id_at(std::size_t place, std::string_view line) const {
    const std::string_view field = place < fields_.size() ? fields_[place] : "";
    const auto id = parse_id(field);
    // "1.000" is rejected, since it may mean one or a thousand.
    if (id && !(field.ends_with(".000") && has_grouped_digits(field))) return *id;
    throw BadLine(why_no_id(field, line));
  }

  [[nodiscard]] std::string why_no_id(std::string_view field, std::string_view line) const {
    const bool is_first = line == first_.text && layout_.names.empty();
    if (has_grouped_digits(field)) {
      return fmt::format(
          "{} is not a vertex id; write ids without thousands separators or decimals",
          bsp::excerpt(field));
    }
    if (is_first && fields_[0].empty() && filled_width_ > 3)
      return "the file may be an adjacency matrix; convert it to an edge list or to Matrix Market";
    if (field.empty()) {
      return fmt::format("expected two vertex ids, but found {}{}", bsp::excerpt(line),
                         is_first && parse_id(fields_[0]) && filled_width_ == 1
                             ? "; if it gives a count, remove it"
                             : "");
    }
    const bool has_other_ids =
        !layout_.is_certain && std::ranges::count_if(fields_, is_whole_number) >= 2;
    return fmt::format(
        "{} is not a vertex id, which is a whole number from 0 to 2^64 - 1, written in full{}{}",
        bsp::excerpt(field), has_other_ids ? "; --columns A,B chooses other columns" : "",
        is_first ? "; if the line is a title, put # before it" : "");
  }

  [[nodiscard]] std::string why_uneven(std::string_view line) const {
    const char own = separator_of(line);
    const Fields own_fields = fields_of(line, own);
    if (own != layout_.separator && fields_.size() < 2 && own_fields.size() >= 2 &&
        is_whole_number(own_fields[0]) && is_whole_number(own_fields[1])) {
      return fmt::format(
          "this row is separated by {}, but line {} by {}; use one separator in a file",
          separator_name(own), first_.number(), separator_name(layout_.separator));
    }
    std::string uneven = fmt::format(
        "the rows are uneven: {} has {} field{}, but line {} has {}. Every row of an edge list has "
        "the same number",
        bsp::excerpt(line), fields_.size(), fields_.size() == 1 ? "" : "s", first_.number(),
        field_count_);
    if (!std::ranges::all_of(fields_, is_whole_number)) return uneven;
    return uneven +
           "; convert an adjacency list or a METIS file, and remove a first row of counts or "
           "thousands separators";
  }

  const EdgeLayout& layout_;
  const Line& first_;
  std::size_t field_count_ = 0;
  std::size_t filled_width_ = 0;
  Fields fields_;
};

LaterEdges sum_up_later_edges(bsp::World& world, std::span<const Edge> edges) {
  // Rank 0 skips the file's first edge. It always has that row, which starts at the first byte that
  // is distributed.
  LaterEdges own;
  for (const auto& [source, target] : edges.subspan(world.rank() == 0 ? 1 : 0)) {
    own = {own.count + 1, std::min({own.least_id, source, target}),
           std::max({own.largest_id, source, target})};
  }
  return bsp::all_reduce(
      world, own,
      [](const LaterEdges& a, const LaterEdges& b) {
        return LaterEdges{a.count + b.count, std::min(a.least_id, b.least_id),
                          std::max(a.largest_id, b.largest_id)};
      },
      "count rows");
}

}  // namespace

std::vector<Edge> read_edge_list(bsp::World& world, const std::string& path,
                                 const ColumnChoice& columns) {
  TableStart table;
  EdgeLayout layout;
  const auto text = open_shared_text(world, path, [&](SharedText& opened) {
    table = read_table_start(opened);
    layout = find_edge_layout(table, columns, path);
  });
  if (layout.rows.empty()) return {};

  RowParser parser(layout);
  std::vector<Edge> edges;
  text->read_share(world, layout.rows[0].start, [&](std::string_view line) {
    if (!is_blank(line) && !is_comment(line)) edges.push_back(parser.parse(line));
  });
  const std::string reading =
      layout.is_certain ? "" : find_other_reading(table, layout, sum_up_later_edges(world, edges));
  if (!reading.empty())
    throw Refusal(fmt::format("{}:{}: {}", path, layout.rows[0].number(), reading));
  // This comment is KONECT's mark for an undirected graph, whose edges are listed in one direction.
  if (table.first_comment.starts_with("% sym ")) {
    for (std::size_t left = edges.size(); left-- > 0;)
      edges.push_back({edges[left].target, edges[left].source});
  }
  return edges;
}

}  // namespace apps::io
