#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/error.hpp>
#include <bsp/cost/curve.hpp>

// What the benchmark files say, before anything is assumed. Times are in seconds and sizes in
// bytes. A figure of 0 is not known.

namespace bsp::detail::importer {

/// `values` must not be empty.
[[nodiscard]] inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The figures of all repetitions of a benchmark, by message size.
struct Samples {
  std::map<double, std::vector<double>> by_size;

  [[nodiscard]] bool empty() const { return by_size.empty(); }
  [[nodiscard]] Curve medians() const {
    Curve curve;
    for (const auto& [size, values] : by_size) curve.points.push_back({size, median_of(values)});
    return curve;
  }
};

/// Benchmarks between two ranks.
struct PairSamples {
  Samples latency;
  Samples bandwidth;
  /// The sum of both directions.
  Samples bandwidth_both_ways;

  [[nodiscard]] bool empty() const {
    return latency.empty() && bandwidth.empty() && bandwidth_both_ways.empty();
  }
};

/// The bytes per second that many ranks sent together to other nodes.
struct LoadedBandwidth {
  double bytes_per_second;
  /// The sending ranks, and their nodes.
  int ranks;
  int nodes;
};

struct CollectiveRun {
  enum class Kind : std::uint8_t { barrier, all_reduce };
  /// An all-reduce counts by the median of its sizes up to this, which cost about the same.
  static constexpr double short_bytes = 256;

  Kind kind;
  std::string path;
  int nodes;
  int ranks;
  double seconds;
};

/// The Triad results of one STREAM run, or of several with the same number of threads.
struct StreamRuns {
  std::string path;
  /// The threads or MPI ranks of each run.
  int workers;
  /// The three arrays of one run.
  double set_bytes;
  std::vector<double> bytes_per_second;
  /// Whether their outputs are mixed, which shows that they ran at the same time.
  bool are_interleaved;
};

struct Processor {
  std::string path;
  int cores = 0;
  int hardware_threads = 0;
  double hertz = 0;
  /// A core's share of each level of data cache.
  double l1_bytes = 0;
  double l2_bytes = 0;
  double l3_bytes = 0;
};

/// One rate that a benchmark measured on a GPU.
struct GpuRun {
  struct Origin {
    std::string path;
    /// As CUDA names it; empty if the output does not.
    std::string device;
  };

  Origin origin;
  /// All arrays of a Triad, or one copy.
  double bytes;
  double bytes_per_second;
};

struct CopyRun {
  GpuRun run;
  bool is_pinned;
};

/// Cards of one kind stream at rates that differ by less than this factor.
inline constexpr double same_card_ratio = 1.15;

struct GpuMeasurements {
  std::vector<GpuRun> triads;
  std::vector<CopyRun> h2d;
  std::vector<CopyRun> d2h;
  /// Their rates count the bytes read and those written.
  std::vector<CopyRun> d2d;

  [[nodiscard]] bool empty() const {
    return triads.empty() && h2d.empty() && d2h.empty() && d2d.empty();
  }
};

struct Measurements {
  PairSamples inside;
  PairSamples between;
  /// Between the memories of two GPUs on different nodes.
  PairSamples between_devices;
  std::vector<LoadedBandwidth> loaded_bandwidths;
  std::vector<CollectiveRun> collectives;
  std::vector<StreamRuns> streams;
  std::optional<Processor> processor;
  double memory_bytes = 0;
  GpuMeasurements gpu;
  /// Sound output that gives no figure, with the reason. It is an error if there is nothing else.
  std::vector<FileError> unused;

  [[nodiscard]] bool describes_a_machine() const {
    return !(inside.empty() && between.empty() && between_devices.empty() &&
             loaded_bandwidths.empty() && collectives.empty() && streams.empty()) ||
           processor || memory_bytes > 0;
  }
};

}  // namespace bsp::detail::importer
