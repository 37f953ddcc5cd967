#include "runtime/recording/resource_meter.hpp"

#include <mutex>

#include <malloc.h>

#include "core/system.hpp"
#include "cost/ledger_writer/core_rates.hpp"
#include "cost/ledger_writer/ledger_lines.hpp"

namespace bsp::detail {
namespace {

/// True of one rank on each thread that runs any.
bool is_first_on_its_thread(const Transport& transport) {
  return transport.worker_count() == 0 || transport.rank() < transport.worker_count();
}

void return_freed_memory() {
  // If the program has another allocator, the first call sets up glibc's. Two threads that do so at
  // once corrupt its count of threads, and it aborts when they end.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  malloc_trim(0);
}

}  // namespace

std::uint64_t RecordingStart::resident_bytes_for(const Transport& transport) {
  return is_first_on_its_thread(transport) ? resident_memory_bytes() : 0;
}

ResourceMeter::ResourceMeter(const Transport& transport, const RecordingStart& start,
                             bool measures_rates)
    : rank_(transport.rank()),
      size_(transport.size()),
      worker_count_(transport.worker_count()),
      workers_(rank_ == 0 ? transport.worker_threads() : std::vector<pid_t>()),
      shares_core_(transport.shares_cores()),
      measures_rates_(measures_rates && !is_clock_simulated() && is_first_on_its_thread(transport)),
      start_(start) {
  if (worker_count_ > 0) begin_block();
}

void ResourceMeter::begin_block() {
  if (!speaks_for_process() || is_clock_simulated()) return;
  helpers_.start(worker_count_ == 0 ? std::vector{this_thread_system_id()} : workers_);
}

void ResourceMeter::describe(Buffer& lines, bool has_failed) {
  if (!speaks_for_process() && !measures_rates_) return;
  const std::uint64_t peak_bytes = peak_memory_bytes();
  const std::uint64_t data_bytes = peak_bytes - std::min(peak_bytes, start_.resident_bytes);
  if (worker_count_ == 0) {
    append_memory(lines, rank_,
                  {peak_bytes, data_bytes, start_.host ? start_.host->most_bytes() : 0, {}});
  } else if (rank_ == 0) {
    append_memory(lines, rank_,
                  {data_bytes / size_, data_bytes / size_, 0,
                   start_.memory != nullptr ? start_.memory->peaks() : MemoryPeaks{}});
  }
  helpers_.stop();
  if (const auto use = helpers_.use()) append_threads(lines, rank_, *use);

  if (!measures_rates_ || has_failed) return;
  // Return freed memory first, or the measurement's buffers would add to all that thousands of
  // ranks have freed. Under MPI the heap is left alone, for the reason given in memory_block.hpp.
  if (worker_count_ > 0) return_freed_memory();
  // All cores of the run measure at once, so that the node is as loaded as during the run.
  const Rates rates = measure_core_rates(data_bytes, std::max(worker_count_, 1), shares_core_);
  if (rank_ == 0) append_rates(lines, rates);
}

}  // namespace bsp::detail
