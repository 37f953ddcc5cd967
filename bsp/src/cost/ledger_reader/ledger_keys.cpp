#include "cost/ledger_reader/ledger_keys.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <vector>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

#include "core/spelling.hpp"
#include "cost/ledger_writer/step_summary.hpp"

namespace bsp::detail {
namespace {

using Words = std::vector<std::string_view>;

/// The keys of one kind of object, split into those with string values and all others. The type
/// distinguishes a user's remark such as "notes" from a misspelling of "nodes".
struct Keys {
  Words texts;
  Words figures;
};

struct Vocabulary {
  Keys header{{"format", "recorder", "program", "host"},
              {"version", "p", "nodes", "workers", "mpi_calls"}};
  Keys superstep{{"label", "source", "phase", "collective", "method", "record"},
                 {"step",        "w",
                  "h",           "w_mean",
                  "bytes",       "volume",
                  "requests",    "partners",
                  "kept",        "seconds",
                  "compute",     "typical_compute",
                  "slowest",     "wait",
                  "transfer",    "l",
                  "count",       "group",
                  "sent",        "received",
                  "shared",      "reduced",
                  "addressed",   "compute_by_rank",
                  "gpu",         "host",
                  "preempted",   "between_blocks",
                  "latest_host", "neighbours",
                  "overlap_w",   "overlap_compute",
                  "tested",      "pipelined",
                  "serial",      "awaited",
                  "waiting",     "other_neighbours"}};
  Keys gpu_work{{}, {"rank", "ranks", "w", "host", "operations"}};
  Keys gpu_operation{
      {"kernel"},
      {"h2d", "d2h", "count", "seconds", "flops", "bytes", "branch", "stride", "items", "tile",
       "threads", "shared", "registers", "element", "message", "overlapped"}};
  std::map<std::string_view, Keys> records{
      {"parameters", {{"record"}, {"values"}}},
      {"timeline", {{"record"}, {"rank", "spans", "overlaps"}}},
      {"totals",
       {{"record", "label", "source", "phase"},
        {"rank", "count", "flops", "bytes", "sent_bytes", "received_bytes", "requests", "compute",
         "steady_compute", "barrier", "transfer", "traffic", "traffic_ranges", "neighbours"}}},
      {"memory",
       {{"record"},
        {"rank", "peak_bytes", "data_bytes", "program_bytes", "runtime_bytes", "other_bytes",
         "host_bytes", "working_set_bytes"}}},
      {"region", {{"record", "name"}, {"rank", "count", "flops", "bytes", "compute"}}},
      {"threads", {{"record"}, {"rank", "count", "helper_seconds"}}},
      {"call",
       {{"record", "name"},
        {"count", "sent_bytes", "seconds", "unpriced_count", "unpriced_seconds",
         "any_source_count"}}},
      {"rates", {{"record", "processor"}, {"r", "bandwidth"}}},
      {"gpu", {{"record", "device", "name"}, {"rank"}}},
      {"gpu_memory", {{"record"}, {"rank", "peak_bytes"}}},
      {"end", {{"record", "error"}, {"supersteps", "recording_seconds"}}}};
};

const Vocabulary& vocabulary() {
  static const Vocabulary words;
  return words;
}

bool is_meant_for(std::string_view typed, std::string_view word, LedgerOrigin origin) {
  return origin == LedgerOrigin::other_version ? has_same_letters(typed, word)
                                               : is_misspelling(typed, word);
}

/// The index of `key` in `figures` followed by `texts`.
std::optional<std::size_t> place_of(std::string_view key, const Keys& keys) {
  std::size_t place = 0;
  for (const Words* words : {&keys.figures, &keys.texts}) {
    for (const std::string_view word : *words) {
      if (word.size() == key.size() && word[0] == key[0] && word == key) return place;
      ++place;
    }
  }
  return std::nullopt;
}

void check_unknown_key(Element object, std::string_view key, bool holds_text, const Keys& keys,
                       LedgerOrigin origin) {
  for (const Words* words : {&keys.figures, &keys.texts}) {
    const bool is_of_that_type = holds_text == (words == &keys.texts);
    for (const std::string_view word : *words) {
      if (is_meant_for(key, word, origin) &&
          (has_same_letters(key, word) || (is_of_that_type && !has(object, word))))
        throw misspelt_key(key, word);
    }
  }
}

FieldError repeated_key(std::string_view key) {
  return {printable(key), "is given twice; keep one"};
}

/// Ignores a value that is not an object, since the reader reports that.
void check_keys(Element object, const Keys& keys, LedgerOrigin origin) {
  simdjson::dom::object fields;
  if (object.get(fields) != simdjson::SUCCESS) return;
  std::bitset<64> seen;
  for (const auto [key, value] : fields) {
    const auto place = place_of(key, keys);
    if (!place) {
      check_unknown_key(object, key, value.is_string(), keys, origin);
    } else if (seen.test(*place)) {
      throw repeated_key(key);
    } else {
      seen.set(*place);
    }
  }
}

void check_parameter_names(Element line) {
  simdjson::dom::object values;
  if (line["values"].get(values) != simdjson::SUCCESS) return;
  Words names;
  for (const auto field : values) names.push_back(field.key);
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
    throw repeated_key(*twice);
}

void check_choice(std::string_view key, std::string_view typed, std::string_view choice,
                  LedgerOrigin origin) {
  if (typed != choice && is_meant_for(typed, choice, origin))
    throw FieldError(key, fmt::format("is {}; write \"{}\"", excerpt(typed), choice));
}

void check_record(Element line, LedgerOrigin origin) {
  const std::string kind = text(line, "record");
  const auto& records = vocabulary().records;
  if (const auto found = records.find(kind); found != records.end()) {
    check_keys(line, found->second, origin);
    if (kind == "parameters") check_parameter_names(line);
    return;
  }
  for (const auto& [known, keys] : records) check_choice("record", kind, known, origin);
  if (has_same_letters(kind, "superstep") || has_same_letters(kind, "step"))
    throw FieldError("record", fmt::format("is {}; a superstep has no such key", excerpt(kind)));
}

void check_gpu_work(Element line, LedgerOrigin origin) {
  simdjson::dom::array sets;
  if (line["gpu"].get(sets) != simdjson::SUCCESS) return;
  for (const Element set : sets) {
    check_keys(set, vocabulary().gpu_work, origin);
    simdjson::dom::array operations;
    if (set["operations"].get(operations) != simdjson::SUCCESS) continue;
    for (const Element operation : operations)
      check_keys(operation, vocabulary().gpu_operation, origin);
  }
}

}  // namespace

void check_header_keys(Element header, LedgerOrigin origin) {
  check_keys(header, vocabulary().header, origin);
}

void check_line_keys(Element line, LedgerOrigin origin) {
  if (has(line, "record")) {
    check_record(line, origin);
    return;
  }
  check_keys(line, vocabulary().superstep, origin);
  check_gpu_work(line, origin);
  if (const std::string method = text(line, "method"); !method.empty()) {
    for (const std::string_view known : method_names) check_choice("method", method, known, origin);
  }
}

bool is_superstep(Element line) {
  const Keys& keys = vocabulary().superstep;
  return !has(line, "record") &&
         (has(line, "label") ||
          std::ranges::any_of(keys.figures, [&](std::string_view key) { return has(line, key); }));
}

}  // namespace bsp::detail
