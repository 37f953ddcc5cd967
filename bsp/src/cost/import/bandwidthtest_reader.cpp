#include <array>

#include "cost/import/readers.hpp"

namespace bsp::detail::importer {
namespace {

struct CopyDirection {
  std::string_view table_title;
  std::string_view csv_label;
  std::vector<CopyRun> GpuMeasurements::* runs;
};

constexpr std::array<CopyDirection, 3> copy_directions{{
    {"host to device bandwidth,", "bandwidthtest-h2d", &GpuMeasurements::h2d},
    {"device to host bandwidth,", "bandwidthtest-d2h", &GpuMeasurements::d2h},
    {"device to device bandwidth,", "bandwidthtest-d2d", &GpuMeasurements::d2d},
}};

/// Follows the output of the CUDA sample, as tables or with --csv, line by line.
class BandwidthTestOutput {
 public:
  BandwidthTestOutput(const BenchmarkLog& log, GpuMeasurements& found) : log_(log), found_(found) {}

  void read(const LogLine& line) {
    const LogLine lower = line.in_lower_case();
    if (lower.contains("[cuda bandwidth test]")) expect_rows(line);
    if (lower.text.starts_with("device ") && is_digit(lower.text[7]))
      device_ = line.after(":").value_or("");
    for (const CopyDirection& direction : copy_directions) {
      if (lower.text.starts_with(direction.table_title)) start_table(line, direction);
      if (lower.contains(direction.csv_label) && lower.contains("bandwidth ="))
        read_csv_row(lower, direction);
    }
    if (is_running_ && lower.text.starts_with("result = fail"))
      log_.refuse(line, "bandwidthTest failed");
    if (lower.text.starts_with("result = ")) is_running_ = false;
    if (is_running_ && table_ != nullptr) read_table_line(line, lower);
  }

  /// Returns whether there was any result.
  [[nodiscard]] bool finish() const {
    if (unanswered_ != nullptr)
      log_.refuse(*unanswered_, "no result of bandwidthTest follows; is the file cut off?");
    return has_result_;
  }

 private:
  void expect_rows(const LogLine& line) {
    unanswered_ = &line;
    is_running_ = true;
    table_ = nullptr;
  }

  void start_table(const LogLine& line, const CopyDirection& direction) {
    expect_rows(line);
    table_ = &direction;
    devices_ = log_.count(line, line.after(",").value_or(""));
    is_pinned_ = true;
    unit_bytes_ = 0;
  }

  void read_table_line(const LogLine& line, const LogLine& lower) {
    if (lower.text.starts_with("pageable memory")) is_pinned_ = false;
    if (lower.contains("transfer size (bytes)"))
      unit_bytes_ = unit_of(line, lower.after("bandwidth").value_or(""));
    const std::vector words = lower.words();
    if (!is_digit(words[0].front()) || words.size() > 2) {
      // Another tool's rows of numbers may follow where the last lines were left out.
      if (lower.text.starts_with("#") && unanswered_ == nullptr) table_ = nullptr;
      return;
    }
    if (unit_bytes_ == 0) log_.refuse(line, "no heading above this row gives its unit");
    if (words.size() == 1 ||
        (log_.is_unfinished(line) && words[1].find('.') + 2 != words[1].size()))
      log_.refuse(line, "this row is incomplete; is the file cut off?");
    add(line, *table_, words[0], words[1]);
  }

  void read_csv_row(const LogLine& lower, const CopyDirection& direction) {
    const LogLine rate{0, std::string(lower.after("bandwidth =").value_or(""))};
    const auto size = lower.after("size =");
    const auto devices = lower.after("numdevsused =");
    if (!size || !devices || rate.words().size() < 2)
      log_.refuse(lower, "this row is incomplete; is the file cut off?");
    unit_bytes_ = unit_of(lower, rate.words()[1]);
    devices_ = log_.count(lower, devices->substr(0, devices->find_first_of(",;\"")));
    is_pinned_ = !lower.contains("-paged");
    is_running_ = true;
    table_ = nullptr;
    add(lower, direction, *size, rate.words()[0]);
  }

  [[nodiscard]] double unit_of(const LogLine& line, std::string_view text) const {
    // The versions that print MB/s divide by 2^20, and those that print GB/s by 10^9.
    const double unit_bytes = log_.rate_unit(line, text);
    return unit_bytes == 1e6 ? 0x1p20 : unit_bytes;
  }

  void add(const LogLine& line, const CopyDirection& direction, std::string_view size,
           std::string_view rate) {
    unanswered_ = nullptr;
    // With one decimal, the rate of the shortest copies is printed as 0.
    if (rate == "0.0") return;
    has_result_ = true;
    // With --device=all the cards are timed in turn, and their rates added.
    (found_.*direction.runs)
        .push_back({{{log_.path(), device_},
                     log_.positive(line, size),
                     log_.rate(line, rate, unit_bytes_) / devices_},
                    is_pinned_});
  }

  const BenchmarkLog& log_;
  GpuMeasurements& found_;
  /// The title that no row has followed yet.
  const LogLine* unanswered_ = nullptr;
  bool has_result_ = false;
  bool is_running_ = false;
  std::string device_;
  /// Of the table that is being read, or of the latest row with --csv.
  const CopyDirection* table_ = nullptr;
  int devices_ = 1;
  bool is_pinned_ = true;
  double unit_bytes_ = 0;
};

}  // namespace

bool read_bandwidthtest(const BenchmarkLog& log, Measurements& found) {
  BandwidthTestOutput output(log, found.gpu);
  for (const LogLine& line : log.lines()) output.read(line);
  return output.finish();
}

}  // namespace bsp::detail::importer
