#include <cmath>

#include <fmt/format.h>
#include <muParser.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/formula.hpp>

#include "cost/laws/process_grid.hpp"

namespace bsp {
namespace {

mu::Parser make_parser() {
  mu::Parser parser;
  // muParser's own log2 divides two logarithms, which can miss a whole number.
  parser.DefineFun("log2", +[](double x) { return std::log2(x); });
  parser.DefineFun("ceil", +[](double x) { return std::ceil(x); });
  parser.DefineFun("floor", +[](double x) { return std::floor(x); });
  parser.DefineFun("extent", detail::grid_extent);
  parser.DefineFun("surface", detail::block_surface);
  parser.DefineFun("shared_surface", detail::shared_surface);
  parser.DefineFun("periodic_surface", detail::periodic_surface);
  parser.DefineFun("face_neighbours", detail::face_neighbours);
  parser.DefineFun("neighbours", detail::all_neighbours);
  return parser;
}

/// muParser would take "p = 1" for an assignment.
bool has_assignment(std::string_view text) {
  for (std::size_t at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 2)) {
    const bool ends_comparison =
        at > 0 && (text[at - 1] == '<' || text[at - 1] == '>' || text[at - 1] == '!');
    if (!ends_comparison && text.substr(at, 2) != "==") return true;
  }
  return false;
}

/// Calls `use` with a parser of `text`.
template <class Use>
void with_parser(const std::string& text, Use use) {
  try {
    // Making a parser takes far longer than parsing.
    thread_local mu::Parser parser = make_parser();
    parser.ClearVar();
    parser.SetExpr(text);
    use(parser);
  } catch (const mu::ParserError& error) {
    throw UsageError(
        fmt::format("the formula {} is wrong: {}", excerpt(text), printable(error.GetMsg())));
  }
}

}  // namespace

Formula::Formula(std::string text) : text_(std::move(text)) {
  if (has_assignment(text_))
    throw UsageError(fmt::format("the formula {} has a single =; compare with ==", excerpt(text_)));
  with_parser(text_, [&](mu::Parser& parser) {
    for (const auto& [name, place] : parser.GetUsedVar()) variable_names_.push_back(name);
  });
}

double Formula::operator()(const Variables& variables) const {
  Variables used;
  for (const std::string& name : variable_names_) {
    const auto found = variables.find(name);
    if (found == variables.end())
      throw UsageError(fmt::format("the formula {} needs a value for {}, as in --set {}=1e6",
                                   excerpt(text_), name, name));
    used.insert(*found);
  }
  double result = 0;
  with_parser(text_, [&](mu::Parser& parser) {
    for (auto& [name, value] : used) parser.DefineVar(name, &value);
    result = parser.Eval();
    if (parser.GetNumResults() != 1)
      throw UsageError(
          fmt::format("the formula {} has a comma; write decimals with a point", excerpt(text_)));
  });
  if (std::isfinite(result)) return result;
  std::string values;
  for (const auto& [name, value] : used) values += fmt::format(", {} = {:g}", name, value);
  throw UsageError(fmt::format("the formula {} gives {}{}", excerpt(text_), result, values));
}

}  // namespace bsp
