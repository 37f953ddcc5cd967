#include "cost/ledger_reader/ledger_records.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "cost/ledger_reader/gpu_records.hpp"
#include "cost/ledger_writer/step_summary.hpp"

namespace bsp::detail {
namespace {

std::vector<double> by_rank(Element line, std::string_view key, int count) {
  std::vector<double> numbers;
  for (const Element value : as_list(required(line, key), key, count))
    numbers.push_back(as_amount(value, key));
  return numbers;
}

double sum_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end());
}

int as_rank(Element value, std::string_view key, int p) {
  return static_cast<int>(as_whole(value, key, 0, p - 1));
}

Spread spread(Element line, std::string_view key) {
  const auto found = find(line, key);
  if (!found) return {};
  if (found->is_number()) return {as_amount(*found, key), as_amount(*found, key)};
  const auto pair = as_tuple<2>(*found, key);
  return {as_amount(pair[0], key), as_amount(pair[1], key)};
}

std::vector<int> read_ranks(Element line, std::string_view key, int p) {
  std::vector<int> ranks;
  if (!has(line, key)) return ranks;
  for (const Element value : as_list(required(line, key), key))
    ranks.push_back(as_rank(value, key, p));
  std::vector<int> sorted = ranks;
  std::ranges::sort(sorted);
  if (ranks.empty() || std::ranges::adjacent_find(sorted) != sorted.end()) {
    throw FieldError(key, "must list at least one rank, and none twice");
  }
  return ranks;
}

std::map<int, std::vector<int>> read_other_neighbours(Element line, int p) {
  constexpr std::string_view key = "other_neighbours";
  std::map<int, std::vector<int>> by_rank;
  if (!has(line, key)) return by_rank;
  for (const Element row : as_list(required(line, key), key)) {
    std::vector<int> ranks;
    for (const Element value : as_list(row, key)) ranks.push_back(as_rank(value, key, p));
    if (ranks.empty()) throw FieldError(key, "must hold lists that begin with a rank");
    by_rank[ranks[0]].assign(ranks.begin() + 1, ranks.end());
  }
  return by_rank;
}

void read_work(Element line, int member_count, Superstep& step) {
  if (!has(line, "w") && has(line, "compute")) return;
  const Element w = required(line, "w");
  if (w.is_array()) {
    step.w_by_rank = by_rank(line, "w", member_count);
    step.w = std::ranges::max(step.w_by_rank);
    step.w_mean = sum_of(step.w_by_rank) / member_count;
  } else {
    step.w = as_amount(w, "w");
    step.w_mean = has(line, "w_mean") ? amount(line, "w_mean") : step.w;
  }
}

void read_traffic(Element line, int member_count, Superstep& step) {
  step.volume = amount(line, "volume");
  if (!has(line, "sent") && !has(line, "received")) {
    step.h = as_amount(required(line, "h"), "h");
    return;
  }
  const std::vector<double> sent = by_rank(line, "sent", member_count);
  step.h =
      std::max(std::ranges::max(sent), std::ranges::max(by_rank(line, "received", member_count)));
  step.volume = sum_of(sent);
  if (has(line, "h") && amount(line, "h") != step.h) {
    throw FieldError("h", fmt::format(R"(is {}, but the largest of "sent" and "received" is {})",
                                      amount(line, "h"), step.h));
  }
}

Timing read_timing(Element line) {
  Timing timing{.seconds = amount(line, "seconds"),
                .compute = spread(line, "compute"),
                .wait = spread(line, "wait"),
                .transfer = spread(line, "transfer"),
                .l = amount(line, "l"),
                .preempted = spread(line, "preempted"),
                .between_blocks = spread(line, "between_blocks")};
  if (has(line, "typical_compute")) {
    const std::vector<double> pair = by_rank(line, "typical_compute", 2);
    timing.typical_compute = {pair[0], pair[1]};
  }
  if (!has(line, "seconds")) {
    timing.seconds = timing.compute.mean + timing.wait.mean + timing.transfer.mean + timing.l;
  }
  return timing;
}

Overlap read_overlap(Element line, int member_count) {
  Overlap overlap{.is_tested = flag(line, "tested")};
  const auto read = [&](std::string_view key, double& largest, std::vector<double>& list) {
    const auto found = find(line, key);
    if (found && found->is_array()) list = by_rank(line, key, member_count);
    largest = list.empty() ? amount(line, key) : std::ranges::max(list);
  };
  read("overlap_w", overlap.w, overlap.w_by_rank);
  read("overlap_compute", overlap.compute_seconds, overlap.compute_seconds_by_rank);
  return overlap;
}

Shares read_shares(Element line) {
  const bool are_reduced = has(line, "reduced");
  const char* key = are_reduced ? "reduced" : "shared";
  const auto values = as_tuple<2>(required(line, key), key);
  Shares shares{as_amount(values[0], key), as_amount(values[1], key), are_reduced, {}};
  if (has(line, "addressed")) {
    const std::vector<double> rest = by_rank(line, "addressed", 3);
    shares.rest = {rest[0], rest[1], rest[2]};
  }
  return shares;
}

void read_traffic_ranges(Element line, int p, std::vector<Traffic>& traffic) {
  constexpr std::string_view key = "traffic_ranges";
  for (const Element value : as_list(required(line, key), key)) {
    const auto row = as_tuple<6>(value, key);
    const int first = as_rank(row[0], key, p);
    const auto stride = static_cast<int>(as_whole(row[5], key, 1, p));
    const auto count = static_cast<int>(as_whole(row[4], key, 1, ((p - 1 - first) / stride) + 1));
    traffic.push_back({first, static_cast<int>(as_whole(row[1], key, 0, 64)),
                       as_amount(row[2], key), as_amount(row[3], key), count, stride});
  }
}

RankTotals read_totals(Element line, int p) {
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
  for (const Element value : as_list(required(line, key), key)) {
    const auto row = as_tuple<4>(value, key);
    const bool is_to_each =
        row[0].is_int64() && row[0].get_int64().value_unsafe() == Traffic::each_other_rank;
    totals.traffic.push_back({is_to_each ? Traffic::each_other_rank : as_rank(row[0], key, p),
                              static_cast<int>(as_whole(row[1], key, 0, 64)),
                              as_amount(row[2], key), as_amount(row[3], key)});
  }
  if (has(line, "traffic_ranges")) read_traffic_ranges(line, p, totals.traffic);
  if (const auto neighbours = find(line, "neighbours")) {
    for (const Element value : as_list(*neighbours, "neighbours"))
      totals.neighbours.push_back(as_rank(value, "neighbours", p));
  }
  return totals;
}

RegionTotals read_region(Element line, int p) {
  return {.rank = as_rank(required(line, "rank"), "rank", p),
          .name = text(line, "name"),
          .count = as_whole(required(line, "count"), "count", 0, largest_count),
          .flops = amount(line, "flops"),
          .bytes = amount(line, "bytes"),
          .compute_seconds = amount(line, "compute")};
}

MpiCall read_call(Element line) {
  const auto count = [&](std::string_view key) {
    return has(line, key) ? as_whole(required(line, key), key, 0, largest_count) : 0;
  };
  return {text(line, "name"),       count("count"),          amount(line, "sent_bytes"),
          spread(line, "seconds"),  count("unpriced_count"), spread(line, "unpriced_seconds"),
          count("any_source_count")};
}

void raise_memory(Element line, Ledger& ledger) {
  const auto raise = [&](double& bytes, std::string_view key) {
    bytes = std::max(bytes, amount(line, key));
  };
  raise(ledger.peak_memory_bytes, "peak_bytes");
  raise(ledger.data_bytes, "data_bytes");
  raise(ledger.program_bytes, "program_bytes");
  raise(ledger.runtime_bytes, "runtime_bytes");
  raise(ledger.host_bytes, "host_bytes");
  raise(ledger.working_set_bytes, "working_set_bytes");
  raise(ledger.other_bytes, "other_bytes");
}

void read_memory(Element line, Ledger& ledger) {
  Ledger own;
  raise_memory(line, own);
  const int rank = static_cast<int>(std::min<double>(amount(line, "rank"), ledger.p));
  if (rank != ledger.fullest_rank) {
    ledger.other_bytes =
        std::max(ledger.other_bytes, std::min(own.rank_bytes(), ledger.rank_bytes()));
    if (own.rank_bytes() > ledger.rank_bytes()) ledger.fullest_rank = rank;
  }
  raise_memory(line, ledger);
}

void read_threads(Element line, Ledger& ledger) {
  constexpr int most_threads = 1 << 16;
  const auto count = static_cast<int>(as_whole(required(line, "count"), "count", 1, most_threads));
  ledger.threads = std::max(ledger.threads, count);
  ledger.helper_seconds += amount(line, "helper_seconds");
}

void read_timeline(Element line, Ledger& ledger) {
  const int rank = as_rank(required(line, "rank"), "rank", ledger.p);
  constexpr std::string_view key = "spans";
  const std::size_t first = ledger.timeline.size();
  for (const Element value : as_list(required(line, key), key)) {
    const auto span = as_tuple<6>(value, key);
    ledger.timeline.push_back({rank, as_whole(span[0], key, 0, largest_count),
                               as_amount(span[1], key), as_amount(span[2], key),
                               as_amount(span[3], key), as_amount(span[4], key),
                               as_amount(span[5], key)});
  }
  if (!has(line, "overlaps")) return;
  const std::span spans = std::span(ledger.timeline).subspan(first);
  for (std::size_t place = 0;
       const double seconds : by_rank(line, "overlaps", static_cast<int>(spans.size()))) {
    TimelineSpan& span = spans[place++];
    span.overlap_seconds = std::min(seconds, span.compute_seconds);
  }
}

void read_parameters(Element line, Ledger& ledger) {
  const Json values = as_json(required(line, "values"));
  if (!values.is_object() || !std::ranges::all_of(values, &Json::is_number)) {
    throw FieldError("values", "must be an object of numbers");
  }
  for (const auto& [name, value] : values.items()) ledger.parameters[name] = value.get<double>();
}

}  // namespace

Superstep read_superstep(Element line, int p, std::uint64_t default_step) {
  Superstep step;
  step.step =
      has(line, "step") ? as_whole(required(line, "step"), "step", 0, largest_count) : default_step;
  if (has(line, "count")) step.count = as_whole(required(line, "count"), "count", 1, largest_count);
  step.label = text(line, "label");
  step.source = text(line, "source");
  step.phase = text(line, "phase");
  step.collective = text(line, "collective");
  step.group = read_ranks(line, "group", p);
  step.awaited = read_ranks(line, "awaited", p);
  step.waiting = read_ranks(line, "waiting", p);
  step.other_neighbours = read_other_neighbours(line, p);
  const int members = step.group.empty() ? p : static_cast<int>(step.group.size());
  read_work(line, members, step);
  read_traffic(line, members, step);
  if (has(line, "compute_by_rank"))
    step.compute_seconds_by_rank = by_rank(line, "compute_by_rank", members);
  step.bytes = amount(line, "bytes");
  step.requests = amount(line, "requests");
  step.partners = amount(line, "partners");
  step.kept = amount(line, "kept");
  if (has(line, "compute") || has(line, "seconds")) step.timing = read_timing(line);
  if (has(line, "slowest")) step.slowest_rank = as_rank(required(line, "slowest"), "slowest", p);
  if (has(line, "latest_host"))
    step.latest_host_rank = as_rank(required(line, "latest_host"), "latest_host", p);
  step.method = method_named(text(line, "method")).value_or(Method::requests);
  if (has(line, "shared") || has(line, "reduced")) step.shares = read_shares(line);
  step.is_among_neighbours = flag(line, "neighbours");
  if (flag(line, "pipelined"))
    step.pipelining = flag(line, "serial") ? Pipelining::serial : Pipelining::concurrent;
  if (has(line, "overlap_w") || has(line, "overlap_compute"))
    step.overlap = read_overlap(line, members);
  if (const auto gpu = find(line, "gpu")) {
    step.gpu = read_gpu_work(*gpu, p, members);
    if (has(line, "host")) step.host_compute = spread(line, "host");
  }
  return step;
}

void read_record(Element line, std::string_view kind, Ledger& ledger) {
  if (kind == "parameters") {
    read_parameters(line, ledger);
  } else if (kind == "timeline") {
    read_timeline(line, ledger);
  } else if (kind == "totals") {
    ledger.totals.push_back(read_totals(line, ledger.p));
  } else if (kind == "memory") {
    read_memory(line, ledger);
  } else if (kind == "region") {
    ledger.regions.push_back(read_region(line, ledger.p));
  } else if (kind == "call") {
    ledger.mpi_calls.push_back(read_call(line));
  } else if (kind == "threads") {
    read_threads(line, ledger);
  } else if (kind == "rates") {
    ledger.rates = read_rates(as_json(line));
  } else if (kind == "gpu" && text(line, "device") == "emulated") {
    ledger.has_emulated_gpu = true;
  } else if (kind == "gpu") {
    ledger.gpu_name = text(line, "name");
  } else if (kind == "gpu_memory") {
    ledger.device_bytes = std::max(ledger.device_bytes, amount(line, "peak_bytes"));
  } else if (kind == "end") {
    ledger.recording_seconds += amount(line, "recording_seconds");
    if (ledger.error.empty()) ledger.error = text(line, "error");
  }
}

}  // namespace bsp::detail
