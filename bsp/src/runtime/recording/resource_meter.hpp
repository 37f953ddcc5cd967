#pragma once

#include <memory>

#include "core/buffer.hpp"
#include "core/cpu/helper_threads.hpp"
#include "core/memory/memory_count.hpp"
#include "runtime/recording/host_clock.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// What a Recorder is told about the time before it was made.
struct RecordingStart {
  /// The resident memory, for `resident_bytes`. Where ranks share a process it must be read before
  /// an exchange, since after one the others may already be allocating.
  [[nodiscard]] static std::uint64_t resident_bytes_for(const Transport& transport);

  /// Whether this rank has recorded no other Context.
  bool is_first = false;
  std::uint64_t resident_bytes = 0;
  /// Null unless allocations are counted.
  const MemoryCount* memory = nullptr;
  /// Null unless there is a host application.
  std::shared_ptr<HostClock> host;
  /// How long this rank has waited for the others' hosts to open the Context.
  Nanoseconds wait = 0;
  /// Whether the recorder of MPI calls writes the ledger.
  bool is_traced = false;
};

/// Measures what a Context uses of the machine: memory, threads and the speed of its cores. Where
/// ranks share a process, rank 0 speaks for all.
class ResourceMeter {
 public:
  /// Where ranks share a process this begins the first block, which another rank may enter first.
  ResourceMeter(const Transport& transport, const RecordingStart& start, bool measures_rates);

  void begin_block();
  void end_block() { helpers_.stop(); }
  /// Appends the ledger's "memory", "threads" and "rates" records. All ranks call it at once.
  void describe(Buffer& lines, bool has_failed);

 private:
  [[nodiscard]] bool speaks_for_process() const { return worker_count_ == 0 || rank_ == 0; }

  int rank_;
  int size_;
  int worker_count_;
  /// Empty except on rank 0 of ranks that share a process.
  std::vector<pid_t> workers_;
  bool shares_core_;
  bool measures_rates_;
  RecordingStart start_;
  HelperThreads helpers_;
};

}  // namespace bsp::detail
