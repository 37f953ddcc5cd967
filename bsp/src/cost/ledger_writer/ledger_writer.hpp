#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cost/ledger_writer/ledger_file.hpp"
#include "cost/ledger_writer/reorder_buffer.hpp"

namespace bsp::detail {

/// Turns the records of one context into lines of its ledger, in the process of rank 0. Any thread
/// may call it.
class LedgerWriter {
 public:
  struct Ending {
    /// Empty for a run that ended well.
    std::string_view error;
    double recording_seconds;
  };

  /// Writes the ledger's header, unless `file` has one. `worker_count` is 0 unless the ranks share
  /// a process.
  LedgerWriter(std::shared_ptr<LedgerFile> file, int p, int node_count, int worker_count);

  void set_parameter(std::string_view name, double value);

  /// Accepts the next records of one rank, forwarded ahead of a flush.
  void take(int rank, const RecordBlock& block);
  /// Writes the accepted supersteps that all their ranks have reported, as far as the order allows.
  void write_ready();
  /// Writes all accepted records, and the `rest` that a flush has gathered. With an `ending`, it
  /// also writes the "end" record.
  void write_all(const RecordBlock& rest, std::optional<Ending> ending);

 private:
  [[nodiscard]] std::uint64_t next_number() const { return file_->supersteps() + step_count_; }
  void add_parameters();
  void add_step(const StepSummary& summary, std::string_view label_keys_json,
                std::span<const RankWork> work, std::span<const GpuWork> gpu);
  void add_released(const ReorderBuffer::Step& step, std::span<const GpuWork> gpu);
  void add_block(const RecordBlock& block);
  void add_timeline();
  void write(std::optional<Ending> ending);

  std::mutex mutex_;
  int p_;
  std::shared_ptr<LedgerFile> file_;
  ReorderBuffer reorder_buffer_;
  std::map<std::string, double> new_parameters_;

  // The contents of the next write.
  Buffer text_;
  std::uint64_t step_count_ = 0;
  std::vector<TimelineSpan> timeline_;
  Buffer finished_lines_;
};

}  // namespace bsp::detail
