#include <array>
#include <span>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

#include "cost/import/job_size.hpp"
#include "cost/import/readers.hpp"

namespace bsp::detail::importer {
namespace {

enum class OsuTest : std::uint8_t { latency, bw, bibw, mbw_mr, allreduce, barrier };

/// Where the messages of a run lay, at both ends.
enum class Buffers : std::uint8_t { host, device, mixed, unstated };

/// What follows "OSU MPI" in the titles of versions 2 to 7.
constexpr std::array<std::pair<std::string_view, OsuTest>, 8> osu_titles{{
    {"latency test", OsuTest::latency},
    {"bandwidth test", OsuTest::bw},
    {"bi-directional bandwidth test", OsuTest::bibw},
    {"bidirectional bandwidth test", OsuTest::bibw},
    {"multiple bandwidth / message rate test", OsuTest::mbw_mr},
    {"multi bw / message rate test", OsuTest::mbw_mr},
    {"allreduce latency test", OsuTest::allreduce},
    {"barrier latency test", OsuTest::barrier},
}};

/// No network delivers a message sooner.
constexpr double least_network_seconds = 0.5e-6;

bool is_osu_title(const LogLine& line) {
  const std::string lower = in_lower_case(line.text);
  return (lower.find("# osu ") != std::string::npos || lower.starts_with("osu ")) &&
         lower.find(" test") != std::string::npos;
}

/// Whether a word is meant as a figure, even a damaged one.
bool is_figure(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  return word == "nan" || word == "inf" || (!word.empty() && is_digit(word.front()));
}

std::size_t decimals_of(std::string_view word) {
  return word.size() - std::min(word.find('.'), word.size());
}

/// One benchmark's output, from its title up to the next title.
class OsuSection {
 public:
  OsuSection(const BenchmarkLog& log, std::span<const LogLine> lines)
      : log_(log), title_(lines.front()), body_(lines.subspan(1)) {}

  /// Returns false for a test that is of no use here.
  bool add_to(Measurements& found) {
    const LogLine lower = title_.in_lower_case();
    const auto* const known = std::ranges::find_if(osu_titles, [&](const auto& title) {
      const std::string_view rest = lower.after("osu mpi").value_or("");
      // A build for GPUs has "MPI-CUDA" or the like.
      return rest.substr(rest.starts_with('-') ? rest.find(' ') + 1 : 0).starts_with(title.first);
    });
    if (known == osu_titles.end()) return false;
    test_ = known->second;
    const JobSize job = JobSize::from_path(log_.path());
    buffers_ = buffers_of(lower);
    if (const std::string reason = why_unused(job); !reason.empty()) {
      found.unused.push_back(log_.remark(title_, reason));
      return true;
    }
    read_rows();
    if (rows_.empty()) log_.refuse(title_, "no results follow this title");
    add_rows(found, job);
    return true;
  }

 private:
  [[nodiscard]] bool has_comment(std::string_view part) const {
    return std::ranges::any_of(body_, [&](const LogLine& line) { return line.contains(part); });
  }

  [[nodiscard]] Buffers buffers_of(const LogLine& lower_title) const {
    for (const LogLine& line : body_) {
      const LogLine lower = line.in_lower_case();
      if (!lower.contains("send buffer on")) continue;
      if (lower.contains("on host (h) and receive buffer on host (h)")) return Buffers::host;
      return lower.contains("on device (d) and receive buffer on device (d)") ? Buffers::device
                                                                              : Buffers::mixed;
    }
    return lower_title.contains("osu mpi-") ? Buffers::unstated : Buffers::host;
  }

  /// Empty if the run gives a figure.
  [[nodiscard]] std::string why_unused(JobSize job) const {
    if (buffers_ == Buffers::host) return {};
    if (test_ != OsuTest::latency && test_ != OsuTest::bw && test_ != OsuTest::bibw)
      return "ran on GPU buffers, of which only osu_latency, osu_bw and osu_bibw give a figure";
    if (buffers_ == Buffers::unstated)
      return "does not say whether it ran on GPU buffers; below this title put the line '# Send "
             "Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)', or the same with HOST (H)";
    if (buffers_ == Buffers::mixed)
      return "ran on managed memory, or on GPU buffers at one end only; run it with D D or H H";
    return job.nodes == 1 ? "ran on GPU buffers inside a node; they count only between nodes" : "";
  }

  [[nodiscard]] bool is_timed() const {
    return test_ == OsuTest::latency || test_ == OsuTest::allreduce || test_ == OsuTest::barrier;
  }

  void read_rows() {
    has_windows_ = has_comment("window size: varied");
    for (const LogLine& line : body_) {
      if (line.contains("Message Rate Profile")) return;
      if (const auto pairs = line.after("[ pairs:")) pairs_ = log_.count(line, *pairs);
      // There is one table for each datatype.
      if (line.contains("# Datatype") || line.contains("# Size")) last_size_ = -1;
      if (line.contains("# Size") && line.contains(is_timed() ? "B/s" : "(us)"))
        log_.refuse(line, "this table is not of the test that the title above it names");
      if (test_ == OsuTest::barrier) {
        read_barrier_row(line);
      } else {
        read_sized_row(line);
      }
    }
  }

  void read_barrier_row(const LogLine& line) {
    const auto words = line.words();
    if (!rows_.empty() || !is_figure(words[0]) || (words.size() > 1 && !is_figure(words[1])))
      return;
    rows_.by_size[0].push_back(log_.positive(line, words[0]));
  }

  void read_sized_row(const LogLine& line) {
    const auto words = line.words();
    if (!is_digit(words[0].front())) return;
    const std::optional<double> size = to_decimal(words[0]);
    if (words.size() == 1 && size)
      log_.refuse(line, "this size has no result; is the file cut off?");
    if (words.size() == 1 || !is_figure(words[1])) {
      // A launcher's message may start with a number too, but not with the next size.
      if (size && *size == 2 * last_size_ && words.size() == column_count_)
        log_.refuse(line, excerpt(words[1]) + " is not a number");
      return;
    }
    if (!size) {
      if (line.contains(":")) return;  // a time stamp
      log_.refuse(line, excerpt(words[0]) + " is not a message size in bytes");
    }
    if (*size <= last_size_)
      log_.refuse(line, "the sizes do not rise here; are the outputs of several runs mixed?");
    if (std::ranges::count(words, "Fail") > 0) log_.refuse(line, "the run failed its validation");
    if (log_.is_unfinished(line) && words.size() == 2 && decimals_of(words[1]) < decimals_)
      log_.refuse(line, "the file ends inside this number; is it cut off?");
    last_size_ = *size;
    column_count_ = words.size();
    decimals_ = decimals_of(words[1]);

    // With two decimals, a slow network's rate for the shortest messages is printed as 0.
    if (!is_timed() && words[1] == "0.00") return;
    double value = log_.positive(line, words[1]);
    for (std::size_t i = 2; has_windows_ && i < words.size(); ++i)
      value = std::max(value, log_.positive(line, words[i]));
    rows_.by_size[*size].push_back(value);
  }

  void add_rows(Measurements& found, JobSize job) const {
    constexpr double microsecond = 1e-6;
    constexpr double megabyte = 1e6;
    const Curve rows = rows_.medians();
    const auto add = [&](Samples& samples, double unit) {
      for (const auto& [size, value] : rows.points) samples.by_size[size].push_back(value * unit);
    };
    PairSamples& of_hosts = job.nodes == 1 ? found.inside : found.between;
    PairSamples& pair = buffers_ == Buffers::device ? found.between_devices : of_hosts;
    switch (test_) {
      case OsuTest::latency:
        if (job.nodes != 1) require_network(rows.points.front().y * microsecond);
        add(pair.latency, microsecond);
        return;
      case OsuTest::bw:
        add(pair.bandwidth, megabyte);
        return;
      case OsuTest::bibw:
        add(pair.bandwidth_both_ways, megabyte);
        return;
      case OsuTest::mbw_mr:
        if (job.nodes == 1) log_.refuse(title_, "ran on one node; it is of use only between nodes");
        found.loaded_bandwidths.push_back(
            {std::ranges::max(rows.points, {}, &Curve::Point::y).y * megabyte, pairs_, 0});
        return;
      case OsuTest::allreduce:
      case OsuTest::barrier:
        found.collectives.push_back({test_ == OsuTest::barrier ? CollectiveRun::Kind::barrier
                                                               : CollectiveRun::Kind::all_reduce,
                                     log_.path(), job.nodes, job.ranks,
                                     short_time(rows) * microsecond});
    }
  }

  void require_network(double seconds) const {
    if (seconds >= least_network_seconds) return;
    log_.refuse(title_,
                fmt::format("a latency of {:.2f} us is that of shared memory; put '1node' in the "
                            "name of each file that was measured inside a node",
                            seconds * 1e6));
  }

  [[nodiscard]] double short_time(const Curve& rows) const {
    std::vector<double> times;
    for (const auto& [size, time] : rows.points) {
      if (size <= CollectiveRun::short_bytes) times.push_back(time);
    }
    if (times.empty())
      log_.refuse(title_, fmt::format("has no size of up to {} bytes", CollectiveRun::short_bytes));
    return median_of(times);
  }

  const BenchmarkLog& log_;
  const LogLine& title_;
  std::span<const LogLine> body_;
  OsuTest test_ = OsuTest::latency;
  Buffers buffers_ = Buffers::host;
  /// In the file's units. Further columns, such as the minimum and maximum, are left out.
  Samples rows_;
  /// Of osu_mbw_mr: its senders, and whether it has a column for each window size.
  int pairs_ = 1;
  bool has_windows_ = false;
  /// Of the previous row.
  double last_size_ = -1;
  std::size_t column_count_ = 0;
  std::size_t decimals_ = 0;
};

}  // namespace

bool read_osu(const BenchmarkLog& log, Measurements& found) {
  const std::vector<LogLine>& lines = log.lines();
  bool has_any = false;
  for (auto title = std::ranges::find_if(lines, is_osu_title); title != lines.end();) {
    const auto next = std::find_if(title + 1, lines.end(), is_osu_title);
    has_any = OsuSection(log, {title, next}).add_to(found) || has_any;
    title = next;
  }
  return has_any;
}

}  // namespace bsp::detail::importer
