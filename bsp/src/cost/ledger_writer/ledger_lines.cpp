#include "cost/ledger_writer/ledger_lines.hpp"

#include <charconv>

#include <fmt/format.h>

#include <bsp/core/version.hpp>

#include "core/system.hpp"
#include "cost/json/json_output.hpp"
#include "cost/ledger_writer/gpu_lines.hpp"

namespace bsp::detail {
namespace {

void append_line(Buffer& out, const OrderedJson& line) {
  out.append(text_bytes(json_text(line) + "\n"));
}

/// Formats JSON into a buffer that the caller has made large enough. A JSON library would take
/// several times the microsecond that recording a superstep may cost.
class LineWriter {
 public:
  explicit LineWriter(std::byte* start) : end_(reinterpret_cast<char*>(start)) {}
  [[nodiscard]] std::byte* end() const { return reinterpret_cast<std::byte*>(end_); }

  LineWriter& text(std::string_view text) {
    std::memcpy(end_, text.data(), text.size());
    end_ += text.size();
    return *this;
  }
  LineWriter& number(std::uint64_t value) { return digits(value); }
  LineWriter& number(double value) {
    const bool is_whole =
        value < 0x1p53 && value == static_cast<double>(static_cast<std::int64_t>(value));
    return is_whole ? digits(static_cast<std::int64_t>(value)) : digits(value);
  }
  LineWriter& seconds(Nanoseconds time) { return time <= 0 ? text("0") : digits(time).text("e-9"); }
  LineWriter& spread(Nanoseconds largest, Nanoseconds mean) {
    return text("[").seconds(largest).text(",").seconds(mean).text("]");
  }

 private:
  template <class T>
  LineWriter& digits(T value) {
    end_ = std::to_chars(end_, end_ + 32, value).ptr;
    return *this;
  }

  char* end_;
};

void write_method(LineWriter& line, const StepSummary& summary) {
  const ShareCounts& shares = summary.shares;
  if (shares.count > 0) {
    line.text(shares.are_reduced ? R"(,"reduced":[)" : R"(,"shared":[)").number(shares.bytes);
    line.text(",").number(static_cast<std::uint64_t>(shares.count)).text("]");
    if (shares.rest_h == 0) return;
    line.text(R"(,"addressed":[)").number(shares.rest_h).text(",").number(shares.rest_volume);
    line.text(",").number(std::uint64_t{shares.rest_partners}).text("]");
  }
  if ((summary.h > 0 && summary.method != Method::requests) || summary.method == Method::messages)
    line.text(R"(,"method":")").text(method_names[static_cast<int>(summary.method)]).text("\"");
}

void write_delays(LineWriter& line, const StepSummary& summary) {
  const auto write = [&](std::string_view key, const Tally<Nanoseconds>& time) {
    line.text(key).spread(time.largest, time.sum / summary.rank_count);
  };
  if (summary.preempted.largest > 0) write(R"(,"preempted":)", summary.preempted);
  if (summary.between_blocks.largest <= 0) return;
  write(R"(,"between_blocks":)", summary.between_blocks);
  line.text(R"(,"latest_host":)").number(static_cast<std::uint64_t>(summary.latest_host_rank));
}

}  // namespace

std::string label_keys(std::string_view label, std::string_view source, std::string_view phase,
                       std::string_view collective) {
  OrderedJson keys{{"label", label}, {"source", source}};
  if (!phase.empty()) keys["phase"] = phase;
  if (!collective.empty()) keys["collective"] = collective;
  const std::string object = json_text(keys);
  return object.substr(1, object.size() - 2);
}

void append_header(Buffer& out, const LedgerHeader& header) {
  OrderedJson line{{"format", "bsp-ledger"},
                   {"version", 1},
                   {"p", header.p},
                   {"recorder", "bsp " + std::string(version())},
                   {"program", header.program},
                   {"host", host_name()},
                   {"nodes", header.node_count}};
  if (header.worker_count > 0) line["workers"] = header.worker_count;
  if (header.is_from_mpi_calls) line["mpi_calls"] = true;
  append_line(out, line);
}

void append_superstep(Buffer& out, std::uint64_t step, std::string_view label_keys_json,
                      const StepSummary& summary, std::span<const RankWork> work_by_rank, int p) {
  constexpr std::size_t longest_without_labels = 1280;
  out.reserve(out.size() + label_keys_json.size() + longest_without_labels +
              (160 * work_by_rank.size()));
  LineWriter line(out.data() + out.size());

  line.text(R"({"step":)").number(step).text(",").text(label_keys_json);
  const auto list = [&](std::string_view key, auto write) {
    line.text(key);
    for (const RankWork& member : work_by_rank)
      write(line.text(&member == work_by_rank.data() ? "[" : ","), member);
    line.text("]");
  };
  if (summary.is_among_neighbours) line.text(R"(,"neighbours":true)");
  if (summary.pipelining != Pipelining::none) line.text(R"(,"pipelined":true)");
  if (summary.pipelining == Pipelining::serial) line.text(R"(,"serial":true)");
  if (summary.rank_count < p) {
    list(R"(,"group":)",
         [](LineWriter& to, auto& member) { to.number(static_cast<std::uint64_t>(member.rank)); });
  }
  if (work_by_rank.empty()) {
    line.text(R"(,"w":)").number(summary.w.largest);
    if (summary.w.largest > 0)
      line.text(R"(,"w_mean":)").number(summary.w.sum / summary.rank_count);
  } else {
    list(R"(,"w":)", [](LineWriter& to, auto& member) { to.number(member.flops); });
    list(R"(,"compute_by_rank":)",
         [](LineWriter& to, auto& member) { to.seconds(member.compute); });
  }
  if (summary.is_split && summary.is_among_neighbours) {
    list(R"(,"overlap_w":)", [](LineWriter& to, auto& member) { to.number(member.overlap.flops); });
    list(R"(,"overlap_compute":)",
         [](LineWriter& to, auto& member) { to.seconds(member.overlap.compute); });
  } else if (summary.is_split) {
    line.text(R"(,"overlap_w":)").number(summary.overlap().flops);
    line.text(R"(,"overlap_compute":)").seconds(summary.overlap().compute);
  }
  if (summary.is_tested) line.text(R"(,"tested":true)");
  if (summary.bytes > 0) line.text(R"(,"bytes":)").number(summary.bytes);
  line.text(R"(,"h":)").number(summary.h);
  line.text(R"(,"volume":)").number(summary.volume);
  line.text(R"(,"requests":)").number(summary.requests);
  line.text(R"(,"partners":)").number(summary.partners);
  if (summary.kept > 0) line.text(R"(,"kept":)").number(summary.kept);
  write_method(line, summary);

  const Nanoseconds l = summary.shortest_barrier;
  const Nanoseconds compute = summary.compute.sum / summary.rank_count;
  const Nanoseconds transfer = summary.transfer.sum / summary.rank_count;
  const Nanoseconds barrier = summary.barrier.sum / summary.rank_count;
  line.text(R"(,"seconds":)").seconds(compute + transfer + barrier);
  line.text(R"(,"compute":)").spread(summary.compute.largest, compute);
  if (summary.rank_count > 2) {
    const double mean = summary.compute_logs[0] / summary.rank_count;
    const double variance =
        std::max(0.0, (summary.compute_logs[1] / summary.rank_count) - (mean * mean));
    line.text(R"(,"typical_compute":[)").seconds(std::llround(std::exp(mean))).text(",");
    line.number(std::round(1000 * std::sqrt(variance)) / 1000).text("]");
  }
  line.text(R"(,"slowest":)").number(static_cast<std::uint64_t>(summary.slowest_rank));
  line.text(R"(,"wait":)").spread(summary.barrier.largest - l, barrier - l);
  line.text(R"(,"transfer":)").spread(summary.transfer.largest, transfer);
  write_delays(line, summary);
  line.text(R"(,"l":)").seconds(l).text("}\n");
  out.resize(line.end() - out.data());
}

void extend_with_gpu_work(Buffer& out, const StepSummary& summary, std::span<const GpuWork> work) {
  out.resize(out.size() - std::string_view("}\n").size());
  out.append(text_bytes(fmt::format(
      R"(,"host":[{},{}],"gpu":{}}}{})", to_seconds(summary.host_compute.largest),
      to_seconds(summary.host_compute.sum / summary.rank_count), gpu_work_text(work), '\n')));
}

void append_gpu(Buffer& out, int rank, std::string_view name) {
  OrderedJson line{
      {"record", "gpu"}, {"rank", rank}, {"device", name.empty() ? "emulated" : "cuda"}};
  if (!name.empty()) line["name"] = name;
  append_line(out, line);
}

void append_gpu_memory(Buffer& out, int rank, std::uint64_t peak_bytes) {
  append_line(out, {{"record", "gpu_memory"}, {"rank", rank}, {"peak_bytes", peak_bytes}});
}

void append_parameters(Buffer& out, const std::map<std::string, double>& values) {
  OrderedJson object = OrderedJson::object();
  for (const auto& [name, value] : values) object[name] = json_count(value);
  append_line(out, {{"record", "parameters"}, {"values", object}});
}

void append_timeline(Buffer& out, std::span<const TimelineSpan> spans) {
  OrderedJson rows = OrderedJson::array();
  for (const TimelineSpan& span : spans) {
    rows.push_back({span.step, span.start_seconds, span.compute_seconds, span.send_seconds,
                    span.barrier_seconds, span.receive_seconds});
  }
  OrderedJson line{{"record", "timeline"}, {"rank", spans[0].rank}, {"spans", rows}};
  if (std::ranges::max(spans, {}, &TimelineSpan::overlap_seconds).overlap_seconds > 0) {
    for (const TimelineSpan& span : spans) line["overlaps"].push_back(span.overlap_seconds);
  }
  append_line(out, line);
}

void append_totals(Buffer& out, const RankTotals& totals) {
  OrderedJson rows = OrderedJson::array();
  OrderedJson ranges = OrderedJson::array();
  for (const Traffic& row : totals.traffic) {
    OrderedJson cells{row.to, row.size_class, json_count(row.messages), json_count(row.bytes)};
    if (row.target_count > 1) cells.insert(cells.end(), {row.target_count, row.stride});
    (row.target_count > 1 ? ranges : rows).push_back(std::move(cells));
  }
  OrderedJson line{{"record", "totals"},
                   {"rank", totals.rank},
                   {"label", totals.label},
                   {"source", totals.source},
                   {"phase", totals.phase},
                   {"count", totals.count},
                   {"flops", json_count(totals.flops)},
                   {"bytes", json_count(totals.bytes)},
                   {"sent_bytes", json_count(totals.sent_bytes)},
                   {"received_bytes", json_count(totals.received_bytes)},
                   {"requests", json_count(totals.requests)},
                   {"compute", totals.compute_seconds},
                   {"steady_compute", totals.steady_compute_seconds},
                   {"barrier", totals.barrier_seconds},
                   {"transfer", totals.transfer_seconds},
                   {"traffic", rows}};
  if (!ranges.empty()) line["traffic_ranges"] = std::move(ranges);
  if (!totals.neighbours.empty()) line["neighbours"] = totals.neighbours;
  append_line(out, line);
}

void append_region(Buffer& out, const RegionTotals& totals) {
  append_line(out, {{"record", "region"},
                    {"rank", totals.rank},
                    {"name", totals.name},
                    {"count", totals.count},
                    {"flops", json_count(totals.flops)},
                    {"bytes", json_count(totals.bytes)},
                    {"compute", totals.compute_seconds}});
}

void append_memory(Buffer& out, int rank, const MemoryUse& use) {
  OrderedJson line{{"record", "memory"},
                   {"rank", rank},
                   {"peak_bytes", use.peak_bytes},
                   {"data_bytes", use.data_bytes}};
  if (use.host_bytes > 0) line["host_bytes"] = use.host_bytes;
  if (use.working_set_bytes > 0) line["working_set_bytes"] = use.working_set_bytes;
  if (use.counted.program_bytes > 0) {
    line["program_bytes"] = use.counted.program_bytes;
    line["runtime_bytes"] = use.counted.runtime_bytes;
    line["other_bytes"] = use.counted.other_bytes;
  }
  append_line(out, line);
}

void append_threads(Buffer& out, int rank, const ThreadUse& use) {
  append_line(out, {{"record", "threads"},
                    {"rank", rank},
                    {"count", use.count},
                    {"helper_seconds", to_seconds(use.helper_time)}});
}

void append_call(Buffer& out, const MpiCall& call) {
  OrderedJson line{{"record", "call"},
                   {"name", call.name},
                   {"count", call.count},
                   {"sent_bytes", json_count(call.sent_bytes)},
                   {"seconds", {call.time.largest, call.time.mean}}};
  if (call.any_source_count > 0) line["any_source_count"] = call.any_source_count;
  if (call.unpriced_count > 0) {
    line["unpriced_count"] = call.unpriced_count;
    line["unpriced_seconds"] = {call.unpriced_time.largest, call.unpriced_time.mean};
  }
  append_line(out, line);
}

void append_rates(Buffer& out, const Rates& rates) {
  OrderedJson line{{"record", "rates"}};
  line.update(json_rates(rates));
  append_line(out, line);
}

void append_end(Buffer& out, std::uint64_t supersteps, double recording_seconds,
                std::string_view error) {
  OrderedJson line{
      {"record", "end"}, {"supersteps", supersteps}, {"recording_seconds", recording_seconds}};
  if (!error.empty()) line["error"] = error;
  append_line(out, line);
}

}  // namespace bsp::detail
