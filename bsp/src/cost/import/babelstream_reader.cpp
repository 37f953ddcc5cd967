#include <array>

#include <bsp/core/input_file.hpp>

#include "cost/import/readers.hpp"

namespace bsp::detail::importer {
namespace {

/// OpenCL and SYCL offer the processor as a device too.
bool names_a_processor(const LogLine& lower) {
  constexpr std::array marks{"cpu",      "xeon",      "epyc",    "ryzen",
                             "core(tm)", "processor", "pthread", "host device"};
  return std::ranges::any_of(marks, [&](const char* mark) { return lower.contains(mark); });
}

/// A spreadsheet may quote a line above the table, and fill its row with empty cells.
LogLine as_one_cell(LogLine line) {
  line.text.erase(line.text.find_last_not_of(",;\" ") + 1);
  if (line.text.starts_with('"')) line.text.erase(0, 1);
  return line;
}

/// Where a table has its figures. Only one from --csv has the size of the arrays.
struct BabelStreamColumns {
  char separator = ' ';
  std::size_t count = 3;
  std::size_t function = 0;
  std::size_t rate = 1;
  std::size_t elements = 0;
  std::size_t element_bytes = 0;
};

/// Follows the output of versions 3 to 6, as a table or with --csv, line by line.
class BabelStreamOutput {
 public:
  BabelStreamOutput(const BenchmarkLog& log, Measurements& found) : log_(log), found_(found) {}

  void read(const LogLine& line) {
    const LogLine lower = line.in_lower_case();
    // Alone, the title may as well be a folder's name in a job's listing.
    if (follows_title_ && lower.text.starts_with("version:")) start(line);
    follows_title_ = lower.text == "babelstream";
    read_device(as_one_cell(line));
    if (lower.contains("function")) read_heading(line, lower);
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

  void read_device(const LogLine& line) {
    const LogLine lower = line.in_lower_case();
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
    if (lower.contains("num_times") && lower.contains("sizeof")) {
      columns_ = csv_columns(line, lower);
      // With --csv a run does not name its implementation, so that line is an earlier run's.
      is_for_gpus_only_ = false;
    } else if (lower.text.starts_with("function ") && lower.contains("min (sec)")) {
      columns_ = {};
    } else {
      return;
    }
    unit_bytes_ = log_.rate_unit(line, lower.fields(columns_.separator)[columns_.rate]);
    unanswered_ = &line;
  }

  [[nodiscard]] BabelStreamColumns csv_columns(const LogLine& line, const LogLine& lower) const {
    const std::size_t at = lower.text.find_first_of(",;");
    const char separator = at == std::string::npos ? ' ' : lower.text[at];
    const std::vector names = lower.fields(separator);
    const auto column = [&](std::string_view ending) {
      const auto found = std::ranges::find_if(
          names, [&](std::string_view name) { return name.ends_with(ending); });
      if (found == names.end()) log_.refuse(line, "this heading has no column " + excerpt(ending));
      return static_cast<std::size_t>(found - names.begin());
    };
    return {separator,          names.size(),         column("function"),
            column("_per_sec"), column("n_elements"), column("sizeof")};
  }

  void read_row(const LogLine& line, const LogLine& lower) {
    const std::vector cells = lower.fields(columns_.separator);
    if (cells.size() <= columns_.function || cells[columns_.function] != "triad") return;
    if (cells.size() < columns_.count)
      log_.refuse(line, "this row is incomplete; is the file cut off?");
    const auto cell = [&](std::size_t column) {
      if (cells[column].find(' ') != std::string_view::npos)
        log_.refuse(line, excerpt(cells[column]) + " is not a number; write it without spaces");
      return cells[column];
    };
    if (columns_.elements != columns_.element_bytes) {
      if (cells.size() > columns_.count)
        log_.refuse(line,
                    "this row has more cells than its heading; is there a comma in a number?");
      set_bytes_ = 3 * log_.positive(line, cell(columns_.elements)) *
                   log_.positive(line, cell(columns_.element_bytes));
    }
    add(line, log_.rate(line, cell(columns_.rate), unit_bytes_));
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

  const BenchmarkLog& log_;
  Measurements& found_;
  /// The title or heading that no result has followed yet.
  const LogLine* unanswered_ = nullptr;
  bool follows_title_ = false;
  bool has_result_ = false;
  bool is_for_gpus_only_ = false;
  /// The runs that have named a GPU, but have no result yet. Copies on several cards interleave.
  int open_gpu_runs_ = 0;
  std::string device_;
  double set_bytes_ = 0;
  /// Of the latest heading.
  BabelStreamColumns columns_;
  double unit_bytes_ = 0;
};

}  // namespace

bool read_babelstream(const BenchmarkLog& log, Measurements& found) {
  BabelStreamOutput output(log, found);
  for (const LogLine& line : log.lines()) output.read(line);
  return output.finish();
}

}  // namespace bsp::detail::importer
