#include "cost/ledger_records.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "cost/step_summary.hpp"

namespace bsp::detail {
namespace {

std::vector<double> by_rank(const Json& line, std::string_view key, int count) {
  std::vector<double> numbers;
  for (const Json& value : as_list(required(line, key), key, count))
    numbers.push_back(as_amount(value, key));
  return numbers;
}

double sum_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end());
}

int as_rank(const Json& value, std::string_view key, int p) {
  return static_cast<int>(as_whole(value, key, 0, p - 1));
}

Spread spread(const Json& line, std::string_view key) {
  const auto found = line.find(key);
  if (found == line.end()) return {};
  if (found->is_number()) return {as_amount(*found, key), as_amount(*found, key)};
  const auto& pair = as_list(*found, key, 2);
  return {as_amount(pair[0], key), as_amount(pair[1], key)};
}

std::vector<int> read_group(const Json& line, int p) {
  std::vector<int> ranks;
  if (!line.contains("group")) return ranks;
  for (const Json& value : as_list(line["group"], "group"))
    ranks.push_back(as_rank(value, "group", p));
  std::vector<int> sorted = ranks;
  std::ranges::sort(sorted);
  if (ranks.empty() || std::ranges::adjacent_find(sorted) != sorted.end()) {
    throw FieldError("group", "must list at least one rank, and none twice");
  }
  return ranks;
}

void read_work(const Json& line, int p, Superstep& step) {
  if (!line.contains("w") && line.contains("compute")) return;
  const Json& w = required(line, "w");
  if (w.is_array()) {
    step.w_by_rank = by_rank(line, "w", p);
    step.w = std::ranges::max(step.w_by_rank);
    step.w_mean = sum_of(step.w_by_rank) / p;
  } else {
    step.w = as_amount(w, "w");
    step.w_mean = line.contains("w_mean") ? amount(line, "w_mean") : step.w;
  }
}

void read_traffic(const Json& line, int p, Superstep& step) {
  step.volume = amount(line, "volume");
  if (!line.contains("sent") && !line.contains("received")) {
    step.h = as_amount(required(line, "h"), "h");
    return;
  }
  const std::vector<double> sent = by_rank(line, "sent", p);
  step.h = std::max(std::ranges::max(sent), std::ranges::max(by_rank(line, "received", p)));
  step.volume = sum_of(sent);
  if (line.contains("h") && amount(line, "h") != step.h) {
    throw FieldError("h", fmt::format(R"(is {}, but the largest of "sent" and "received" is {})",
                                      amount(line, "h"), step.h));
  }
}

Timing read_timing(const Json& line) {
  Timing timing{.seconds = amount(line, "seconds"),
                .compute = spread(line, "compute"),
                .wait = spread(line, "wait"),
                .transfer = spread(line, "transfer"),
                .l = amount(line, "l")};
  if (line.contains("typical_compute")) {
    const std::vector<double> pair = by_rank(line, "typical_compute", 2);
    timing.typical_compute = {pair[0], pair[1]};
  }
  if (!line.contains("seconds")) {
    timing.seconds = timing.compute.mean + timing.wait.mean + timing.transfer.mean + timing.l;
  }
  return timing;
}

Shares read_shares(const Json& line) {
  const bool are_reduced = line.contains("reduced");
  const char* key = are_reduced ? "reduced" : "shared";
  const auto& values = as_list(line[key], key, 2);
  Shares shares{as_amount(values[0], key), as_amount(values[1], key), are_reduced, {}};
  if (line.contains("addressed")) {
    const std::vector<double> rest = by_rank(line, "addressed", 3);
    shares.rest = {rest[0], rest[1], rest[2]};
  }
  return shares;
}

RankTotals read_totals(const Json& line, int p) {
  RankTotals totals{.rank = as_rank(required(line, "rank"), "rank", p),
                    .label = text(line, "label"),
                    .source = text(line, "source"),
                    .phase = text(line, "phase"),
                    .count = as_whole(required(line, "count"), "count", 0, largest_count),
                    .flops = amount(line, "flops"),
                    .bytes = amount(line, "bytes"),
                    .sent_bytes = amount(line, "sent_bytes"),
                    .received_bytes = amount(line, "received_bytes"),
                    .requests = amount(line, "requests"),
                    .compute_seconds = amount(line, "compute"),
                    .barrier_seconds = amount(line, "barrier"),
                    .transfer_seconds = amount(line, "transfer"),
                    .traffic = {},
                    .steady_compute_seconds = amount(line, "steady_compute")};
  constexpr std::string_view key = "traffic";
  for (const Json& value : as_list(required(line, key), key)) {
    const auto& row = as_list(value, key, 4);
    totals.traffic.push_back(
        {row[0] == Traffic::each_other_rank ? Traffic::each_other_rank : as_rank(row[0], key, p),
         static_cast<int>(as_whole(row[1], key, 0, 64)), as_amount(row[2], key),
         as_amount(row[3], key)});
  }
  return totals;
}

void read_timeline(const Json& line, Ledger& ledger) {
  const int rank = as_rank(required(line, "rank"), "rank", ledger.p);
  constexpr std::string_view key = "spans";
  for (const Json& value : as_list(required(line, key), key)) {
    const auto& span = as_list(value, key, 6);
    ledger.timeline.push_back({rank, as_whole(span[0], key, 0, largest_count),
                               as_amount(span[1], key), as_amount(span[2], key),
                               as_amount(span[3], key), as_amount(span[4], key),
                               as_amount(span[5], key)});
  }
}

void read_parameters(const Json& line, Ledger& ledger) {
  const Json& values = required(line, "values");
  if (!values.is_object() || !std::ranges::all_of(values, &Json::is_number)) {
    throw FieldError("values", "must be an object of numbers");
  }
  for (const auto& [name, value] : values.items()) ledger.parameters[name] = value.get<double>();
}

}  // namespace

bool is_superstep(const Json& line) {
  return !line.contains("record") &&
         std::ranges::any_of(std::array{"step", "w", "h", "sent", "received", "label"},
                             [&](const char* key) { return line.contains(key); });
}

Superstep read_superstep(const Json& line, int p, std::uint64_t default_step) {
  Superstep step;
  step.step =
      line.contains("step") ? as_whole(line["step"], "step", 0, largest_count) : default_step;
  if (line.contains("count")) step.count = as_whole(line["count"], "count", 1, largest_count);
  step.label = text(line, "label");
  step.source = text(line, "source");
  step.phase = text(line, "phase");
  step.collective = text(line, "collective");
  step.group = read_group(line, p);
  const int members = step.group.empty() ? p : static_cast<int>(step.group.size());
  read_work(line, members, step);
  read_traffic(line, members, step);
  if (line.contains("compute_by_rank"))
    step.compute_seconds_by_rank = by_rank(line, "compute_by_rank", members);
  step.bytes = amount(line, "bytes");
  step.requests = amount(line, "requests");
  step.partners = amount(line, "partners");
  if (line.contains("compute") || line.contains("seconds")) step.timing = read_timing(line);
  if (line.contains("slowest")) step.slowest_rank = as_rank(line["slowest"], "slowest", p);
  step.method = method_named(text(line, "method")).value_or(Method::requests);
  if (line.contains("shared") || line.contains("reduced")) step.shares = read_shares(line);
  return step;
}

Rates read_rates(const Json& object) {
  return {text(object, "processor"), as_positive(required(object, "r"), "r"),
          as_curve(required(object, "bandwidth"), "bandwidth", as_positive)};
}

void read_record(const Json& line, std::string_view kind, Ledger& ledger) {
  if (kind == "parameters") {
    read_parameters(line, ledger);
  } else if (kind == "timeline") {
    read_timeline(line, ledger);
  } else if (kind == "totals") {
    ledger.totals.push_back(read_totals(line, ledger.p));
  } else if (kind == "memory") {
    ledger.peak_memory_bytes = std::max(ledger.peak_memory_bytes, amount(line, "peak_bytes"));
    ledger.data_bytes = std::max(ledger.data_bytes, amount(line, "data_bytes"));
  } else if (kind == "rates") {
    ledger.rates = read_rates(line);
  } else if (kind == "end") {
    ledger.recording_seconds += amount(line, "recording_seconds");
    if (ledger.error.empty()) ledger.error = text(line, "error");
  }
}

}  // namespace bsp::detail
