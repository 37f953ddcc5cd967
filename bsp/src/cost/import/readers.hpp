#pragma once

#include "cost/import/benchmark_log.hpp"
#include "cost/import/measurements.hpp"

// One reader for each tool. It adds what the log holds of that tool's output to `found`, and
// returns whether there was any. It throws FileError if that output is damaged.

namespace bsp::detail::importer {

/// osu_latency, osu_bw, osu_bibw, osu_mbw_mr, osu_allreduce and osu_barrier.
[[nodiscard]] bool read_osu(const BenchmarkLog& log, Measurements& found);
/// The Barrier and Allreduce lines of LLNL's mpiBench.
[[nodiscard]] bool read_mpibench(const BenchmarkLog& log, Measurements& found);
/// The random-ring bandwidth of GPCNeT's network_test.
[[nodiscard]] bool read_gpcnet(const BenchmarkLog& log, Measurements& found);
/// STREAM on a processor, and its port to CUDA.
[[nodiscard]] bool read_stream(const BenchmarkLog& log, Measurements& found);
[[nodiscard]] bool read_babelstream(const BenchmarkLog& log, Measurements& found);
/// bandwidthTest of NVIDIA's CUDA samples.
[[nodiscard]] bool read_bandwidthtest(const BenchmarkLog& log, Measurements& found);
[[nodiscard]] bool read_lscpu(const BenchmarkLog& log, Measurements& found);
/// MemTotal of /proc/meminfo.
[[nodiscard]] bool read_meminfo(const BenchmarkLog& log, Measurements& found);

}  // namespace bsp::detail::importer
