#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include <bsp/cost/ledger.hpp>

#include "core/buffer.hpp"
#include "core/cpu/helper_threads.hpp"
#include "core/memory/memory_count.hpp"
#include "cost/ledger_writer/step_summary.hpp"

// Formats the lines of a ledger (docs/formats.md). Each `append_` function adds one line, with its
// newline.

namespace bsp::detail {

struct LedgerHeader {
  int p;
  int node_count;
  /// 0 if each rank had a core of its own.
  int worker_count;
  std::string_view program;
  bool is_from_mpi_calls = false;
};

/// The figures of a "memory" record. The last three are 0 where they were not measured.
struct MemoryUse {
  std::uint64_t peak_bytes;
  std::uint64_t data_bytes;
  std::uint64_t host_bytes;
  MemoryPeaks counted;
  std::uint64_t working_set_bytes = 0;
};

/// The JSON keys that identify a superstep, without braces: the `label_keys_json` of
/// `append_superstep`.
[[nodiscard]] std::string label_keys(std::string_view label, std::string_view source,
                                     std::string_view phase, std::string_view collective);

void append_header(Buffer& out, const LedgerHeader& header);
/// `work_by_rank` is empty, or has the work of each rank that took part, sorted by rank.
void append_superstep(Buffer& out, std::uint64_t step, std::string_view label_keys_json,
                      const StepSummary& summary, std::span<const RankWork> work_by_rank, int p);
/// Adds the "host" and "gpu" keys to the superstep line that was appended last.
void extend_with_gpu_work(Buffer& out, const StepSummary& summary, std::span<const GpuWork> work);
/// `name` is empty for the emulated device.
void append_gpu(Buffer& out, int rank, std::string_view name);
void append_gpu_memory(Buffer& out, int rank, std::uint64_t peak_bytes);
void append_parameters(Buffer& out, const std::map<std::string, double>& values);
/// `spans` must not be empty, and must all be of one rank.
void append_timeline(Buffer& out, std::span<const TimelineSpan> spans);
void append_totals(Buffer& out, const RankTotals& totals);
void append_region(Buffer& out, const RegionTotals& totals);
void append_memory(Buffer& out, int rank, const MemoryUse& use);
void append_threads(Buffer& out, int rank, const ThreadUse& use);
void append_call(Buffer& out, const MpiCall& call);
void append_rates(Buffer& out, const Rates& rates);
void append_end(Buffer& out, std::uint64_t supersteps, double recording_seconds,
                std::string_view error);

}  // namespace bsp::detail
