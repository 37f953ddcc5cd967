#include "io/column_names.hpp"

#include <algorithm>
#include <numeric>

namespace apps::io {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::count(words, word) > 0;
}

std::vector<std::size_t> columns_called(const Fields& names, Words words) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string name = normalised(names[column]);
    // "start" and "end" count only with a suffix, since on their own they may be times.
    if (is_one_of(name, {"startid", "startnode"})) name = "source";
    if (is_one_of(name, {"endid", "endnode"})) name = "target";
    for (const std::string_view affix : {"id", "node", "vertex"}) {
      if (name.ends_with(affix)) name.resize(name.size() - affix.size());
      if (name.starts_with(affix)) name.erase(0, affix.size());
    }
    if (is_one_of(name, words)) columns.push_back(column);
  }
  return columns;
}

}  // namespace

std::vector<std::size_t> source_columns(const Fields& names) {
  return columns_called(names, {"source", "src", "from", "origin", "sender"});
}

std::vector<std::size_t> target_columns(const Fields& names) {
  return columns_called(
      names, {"target", "tgt", "dst", "dest", "destination", "to", "receiver", "recipient"});
}

bool names_row_numbers(std::string_view name) {
  const std::string word = normalised(name);
  return word.starts_with("unnamed") || name == "...1" ||
         is_one_of(word, {"", "index", "idx", "level0", "rowid", "rownames", "rownumber", "no",
                          "nr", "edge", "edgeid", "eid", "linkid"});
}

bool names_an_attribute(std::string_view name) {
  return is_one_of(normalised(name), {"weight", "weights", "cost", "capacity", "length", "distance",
                                      "count", "value", "score", "rating", "sign", "time",
                                      "timestamp", "date", "year", "label", "type"});
}

bool are_a_pair(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::inner_product(a.begin(), a.end(), b.begin(), 0, std::plus{},
                                                    std::not_equal_to{}) == 1;
}

}  // namespace apps::io
