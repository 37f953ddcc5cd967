#include "cost/import/readers.hpp"

namespace bsp::detail::importer {
namespace {

/// Follows the output of stream.c, stream.f and stream_mpi.c, line by line.
class StreamOutput {
 public:
  explicit StreamOutput(const BenchmarkLog& log) : log_(log) {}

  void read(const LogLine& line) {
    if (line.contains("Failed Validation")) log_.refuse(line, "STREAM failed its validation");
    if (line.text.starts_with("Function ") && line.contains("Rate") && !line.contains("MB/s"))
      log_.refuse(line, "the rates are not in MB/s, as STREAM prints them");
    read_settings(line);
    if (line.text.starts_with("Triad:")) read_triad(line);
  }

  /// Returns whether there was any result.
  bool add_to(Measurements& found) {
    if (runs_.empty() && start_ != nullptr)
      log_.refuse(*start_, "no Triad result follows; is the file cut off?");
    for (auto& [workers, runs] : runs_) {
      runs.are_interleaved = are_interleaved_;
      found.streams.push_back(runs);
    }
    return !runs_.empty();
  }

 private:
  void read_settings(const LogLine& line) {
    if (line.text.starts_with("This system uses") && line.contains("bytes per")) {
      element_bytes_ = log_.positive(line, line.after("uses").value_or(""));
      start_ = &line;
      are_interleaved_ = are_interleaved_ || open_runs_ > 0;
      if (open_runs_++ == 0) threads_ = ranks_ = 1;
    }
    if (const auto size = line.after("Array size ="))
      elements_ = log_.positive(line, size->substr(0, size->find(',')));
    if (line.text.starts_with("Number of Threads"))
      threads_ = log_.count(line, line.after("=").value_or(""));
    if (const auto ranks = line.after("Data is distributed across"))
      ranks_ = log_.count(line, *ranks);
  }

  void read_triad(const LogLine& line) {
    const std::string_view figures = line.after("Triad:").value_or("");
    if (figures.find(' ') == std::string_view::npos && log_.is_unfinished(line))
      log_.refuse(line, "the file ends inside this line; is it cut off?");
    open_runs_ = std::max(open_runs_ - 1, 0);
    const int workers = log_.count(line, std::to_string(std::int64_t{threads_} * ranks_));
    const StreamRuns first{log_.path(), workers, 3 * elements_ * element_bytes_, {}, false};
    runs_.try_emplace(workers, first)
        .first->second.bytes_per_second.push_back(1e6 * log_.positive(line, figures));
  }

  const BenchmarkLog& log_;
  std::map<int, StreamRuns> runs_;
  const LogLine* start_ = nullptr;
  /// The runs that have printed their first lines, but no result yet.
  int open_runs_ = 0;
  bool are_interleaved_ = false;
  int threads_ = 1;
  int ranks_ = 1;
  double elements_ = 0;
  double element_bytes_ = 8;
};

/// Follows the output of STREAM's port to CUDA, whose table looks like that of stream.c.
class CudaStreamOutput {
 public:
  CudaStreamOutput(const BenchmarkLog& log, GpuMeasurements& found) : log_(log), found_(found) {}

  /// Returns whether `line` is part of that output. All lines are, up to a STREAM on a processor.
  bool read(const LogLine& line) {
    const LogLine lower = line.in_lower_case();
    if (lower.contains("stream benchmark implementation in cuda") ||
        (lower.text.starts_with("using") && lower.contains("threads per block,"))) {
      unanswered_ = &line;
      is_running_ = true;
    }
    if (lower.contains("stream version") || lower.text.starts_with("this system uses") ||
        lower.contains("best rate mb/s"))
      is_running_ = false;
    if (!is_running_) return false;
    if (const auto size = lower.after("precision) =")) set_bytes_ = 3 * log_.bytes(line, *size);
    if (lower.text.starts_with("function rate"))
      unit_bytes_ = log_.rate_unit(line, lower.after("rate").value_or(""));
    if (lower.text.starts_with("triad:")) read_triad(line);
    return true;
  }

  /// Returns whether there was any result.
  [[nodiscard]] bool finish() const {
    if (unanswered_ != nullptr)
      log_.refuse(*unanswered_, "no Triad result follows; is the file cut off?");
    return has_result_;
  }

 private:
  void read_triad(const LogLine& line) {
    if (unit_bytes_ == 0) log_.refuse(line, "no heading above this row gives its unit");
    const std::vector words = line.words();
    if (words.size() < 3) log_.refuse(line, "this row is incomplete; is the file cut off?");
    found_.triads.push_back(
        {{log_.path(), {}}, set_bytes_, log_.rate(line, words[1], unit_bytes_)});
    unanswered_ = nullptr;
    has_result_ = true;
  }

  const BenchmarkLog& log_;
  GpuMeasurements& found_;
  /// The title that no result has followed yet.
  const LogLine* unanswered_ = nullptr;
  bool has_result_ = false;
  bool is_running_ = false;
  double set_bytes_ = 0;
  double unit_bytes_ = 0;
};

}  // namespace

bool read_stream(const BenchmarkLog& log, Measurements& found) {
  StreamOutput on_processor(log);
  CudaStreamOutput on_gpu(log, found.gpu);
  for (const LogLine& line : log.lines()) {
    if (!on_gpu.read(line)) on_processor.read(line);
  }
  const bool has_gpu_runs = on_gpu.finish();
  return on_processor.add_to(found) || has_gpu_runs;
}

}  // namespace bsp::detail::importer
