#include <array>

#include "cost/import/readers.hpp"

namespace bsp::detail::importer {
namespace {

/// OpenCL and SYCL offer the processor as a device too.
bool names_a_processor(const LogLine& lower) {
  constexpr std::array marks{"cpu",      "xeon",      "epyc",    "ryzen",
                             "core(tm)", "processor", "pthread", "host device"};
  return std::ranges::any_of(marks, [&](const char* mark) { return lower.contains(mark); });
}

/// Follows the output of versions 3 to 6, as a table or with --csv, line by line.
class BabelStreamOutput {
 public:
  BabelStreamOutput(const BenchmarkLog& log, Measurements& found) : log_(log), found_(found) {}

  void read(const LogLine& line) {
    const LogLine lower = line.in_lower_case();
    if (lower.text == "babelstream") start(line);
    read_device(line, lower);
    if (lower.text.starts_with("function") || lower.text.starts_with("\"function"))
      read_heading(line, lower);
    if (unanswered_ == nullptr && !has_result_) return;
    if (lower.contains("validation failed on") || lower.contains("failed validation of"))
      log_.refuse(line, "BabelStream failed its validation");
    if (lower.text.starts_with("total size:"))
      set_bytes_ = log_.bytes(line, lower.after(":").value_or(""));
    // --triad-only prints no table.
    if (unanswered_ != nullptr && lower.text.starts_with("bandwidth (") && lower.contains("):"))
      add(line,
          log_.rate(line, lower.after("):").value_or(""), log_.rate_unit(line, lower.words()[1])));
    if (unit_bytes_ > 0) read_row(line, lower);
  }

  /// Returns whether there was any result.
  [[nodiscard]] bool finish() const {
    if (unanswered_ != nullptr)
      log_.refuse(*unanswered_, "no Triad result of BabelStream follows; is the file cut off?");
    return has_result_;
  }

 private:
  void start(const LogLine& line) {
    unanswered_ = &line;
    set_bytes_ = 0;
  }

  void read_device(const LogLine& line, const LogLine& lower) {
    if (lower.text.starts_with("implementation:")) {
      const std::string_view model = lower.after(":").value_or("");
      is_for_gpus_only_ = model == "cuda" || model == "hip";
      device_.clear();
      if (!is_for_gpus_only_) open_gpu_runs_ = 0;
    }
    const std::vector words = lower.words();
    if (words.size() > 3 && words[0] == "using" && words[2] == "device") {
      device_ = line.text.substr(static_cast<std::size_t>(words[3].data() - lower.text.data()));
    } else if (lower.text.starts_with("cuda device ") && lower.contains("\"")) {
      const std::string_view quoted = line.after("\"").value_or("");
      device_ = quoted.substr(0, quoted.find('"'));
    } else {
      return;
    }
    open_gpu_runs_ = names_a_processor(lower) ? 0 : open_gpu_runs_ + 1;
  }

  void read_heading(const LogLine& line, const LogLine& lower) {
    const std::size_t at = lower.text.find_first_of(",;");
    const char separator = at == std::string::npos ? ' ' : lower.text[at];
    const std::vector fields = lower.fields(separator);
    const bool is_csv = fields.size() > csv_rate_column && fields[1] == "num_times";
    // The headings of other STREAMs start alike.
    if (!is_csv && !(lower.contains("min (sec)") && fields.size() > 1)) return;
    separator_ = separator;
    rate_column_ = is_csv ? csv_rate_column : 1;
    unit_bytes_ = log_.rate_unit(line, fields[rate_column_]);
    unanswered_ = &line;
    // With --csv a run does not name its implementation, so that line is an earlier run's.
    if (is_csv) is_for_gpus_only_ = false;
  }

  void read_row(const LogLine& line, const LogLine& lower) {
    const std::vector fields = lower.fields(separator_);
    if (fields[0] != "triad") return;
    if (fields.size() <= rate_column_ + 1)
      log_.refuse(line, "this row is incomplete; is the file cut off?");
    if (rate_column_ == csv_rate_column)
      set_bytes_ = 3 * log_.positive(line, fields[2]) * log_.positive(line, fields[3]);
    add(line, log_.rate(line, fields[rate_column_], unit_bytes_));
  }

  void add(const LogLine& line, double bytes_per_second) {
    has_result_ = true;
    unanswered_ = nullptr;
    if (!is_for_gpus_only_ && open_gpu_runs_ == 0) {
      found_.unused.push_back(log_.remark(
          line,
          "this BabelStream names no GPU. For a processor, import STREAM's output; if it did run "
          "on a GPU, put the line 'Using GPU device NAME' above its table"));
      return;
    }
    open_gpu_runs_ = std::max(open_gpu_runs_ - 1, 0);
    found_.gpu.triads.push_back({{log_.path(), device_}, set_bytes_, bytes_per_second});
  }

  static constexpr std::size_t csv_rate_column = 4;

  const BenchmarkLog& log_;
  Measurements& found_;
  /// The title or heading that no result has followed yet.
  const LogLine* unanswered_ = nullptr;
  bool has_result_ = false;
  bool is_for_gpus_only_ = false;
  /// The runs that have named a GPU, but have no result yet. Copies on several cards interleave.
  int open_gpu_runs_ = 0;
  std::string device_;
  double set_bytes_ = 0;
  /// Of the latest heading.
  char separator_ = ' ';
  std::size_t rate_column_ = 1;
  double unit_bytes_ = 0;
};

}  // namespace

bool read_babelstream(const BenchmarkLog& log, Measurements& found) {
  BabelStreamOutput output(log, found);
  for (const LogLine& line : log.lines()) output.read(line);
  return output.finish();
}

}  // namespace bsp::detail::importer
