#include <set>

#include <fmt/format.h>

#include <bsp/cost/run.hpp>
#include <bsp/report/export.hpp>

#include "cost/json/json_output.hpp"
#include "report/answer.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string quoted(const std::string& text) {
  return detail::json_text(text);
}

/// Writes trace events. Each ledger is a process of the trace, with one thread for all supersteps
/// and one for each sampled rank.
class TraceWriter {
 public:
  explicit TraceWriter(OutputFile& output) : output_(output) {}

  void next_ledger() { ++process_; }

  void name(const char* kind, int thread, const std::string& text) {
    write(fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                      kind, process_, thread, quoted(text)));
  }

  /// Perfetto counts whole nanoseconds and drops a slice that overlaps the one before it, so the
  /// times are rounded and kept in order here.
  void slice(int thread, const std::string& name, double start_seconds, double seconds,
             const std::string& arguments) {
    double& clock = clocks_[{process_, thread}];
    const double start = std::max(clock, std::round(start_seconds * 1e9));
    clock = std::max(start, std::round((start_seconds + seconds) * 1e9));
    if (!std::isfinite(clock)) return;
    write(fmt::format(
        R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
        quoted(name), process_, thread, start / 1e3, (clock - start) / 1e3, arguments));
  }

 private:
  void write(const std::string& event) {
    output_.write(std::exchange(separator_, ",\n"));
    output_.write(event);
  }

  OutputFile& output_;
  const char* separator_ = "\n";
  int process_ = 0;
  std::map<std::pair<int, int>, double> clocks_;
};

constexpr int supersteps_thread = 1;
constexpr int first_rank_thread = 2;

void write_ranks(TraceWriter& trace, const Run& run, const Timeline& timeline) {
  std::set<int> named;
  for (const Timeline::Span& span : timeline.spans) {
    const int thread = first_rank_thread + span.rank;
    if (named.insert(span.rank).second)
      trace.name("thread", thread, fmt::format("rank {}", span.rank));
    const std::string arguments = fmt::format(R"("step":{},"label":{})", span.step,
                                              quoted(name_of(run.profile.rows()[span.row])));
    double start = span.start_seconds;
    for (const auto& [name, seconds] :
         {std::pair("compute", span.compute_seconds - span.overlap_seconds),
          {"transfer", span.send_seconds},
          {"overlapped compute", span.overlap_seconds},
          {"wait", span.wait_seconds},
          {"transfer", span.receive_seconds}}) {
      if (seconds > 0) trace.slice(thread, name, start, seconds, arguments);
      start += seconds;
    }
  }
}

}  // namespace

Warnings export_perfetto(std::span<const std::string> ledger_paths, const Machine& machine,
                         const PredictOptions& options, OutputFile& output) {
  output.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
  TraceWriter trace(output);
  Warnings warnings;
  for (const std::string& path : ledger_paths) {
    trace.next_ledger();
    trace.name("thread", supersteps_thread, "supersteps");
    const auto write_step = [&](const Superstep& step, double start_seconds, double seconds) {
      trace.slice(supersteps_thread, name_of(step.phase, step.label), start_seconds, seconds,
                  fmt::format(R"("step":{},"count":{},"source":{},"w":{},"h":{})", step.step,
                              step.count, quoted(step.source), step.w, step.h));
    };
    const Run run = Run::of(path, {&machine, 1}, options, write_step);
    const std::string basis =
        run.measured ? "measured" : "as predicted on " + shortened(machine.name);
    trace.name("process", supersteps_thread, title_of(run.ledger) + ", " + basis);
    write_ranks(trace, run, run.measured ? run.measured->timeline : run.on_machines[0].timeline);
    if (!run.measured)
      warnings.push_back(fmt::format("{} has no real times, and is laid out {}", path, basis));
    if (run.ledger.is_partial) warnings.push_back(partial_warning(path));
  }
  output.write("\n]}\n");
  return warnings;
}

}  // namespace bsp::report
