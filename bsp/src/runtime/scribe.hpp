#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cost/ledger_file.hpp"
#include "runtime/backlog.hpp"

namespace bsp::detail {

/// Turns the records of one context into lines of its ledger, in the process of rank 0. Any thread
/// may call it.
class Scribe {
 public:
  struct Ending {
    /// Empty for a run that ended well.
    std::string_view error;
    double recording_seconds;
  };

  Scribe(const Transport& transport, std::shared_ptr<LedgerFile> file);

  void set_parameter(std::string_view name, double value);

  /// Takes the next records of one rank, ahead of a flush.
  void take(int rank, const RecordBlock& block);
  /// Writes as much of what it took as is whole and in order.
  void write_ready();
  /// Writes all that it took, with the `rest` that a flush has gathered.
  void write_all(const RecordBlock& rest, std::optional<Ending> ending);

 private:
  [[nodiscard]] std::uint64_t next_number() const { return file_->supersteps() + step_count_; }
  void add_parameters();
  void add_step(const StepSummary& summary, std::string_view naming, std::span<const RankWork> work,
                std::span<const GpuWork> gpu);
  void add_released(const Backlog::Step& step, std::span<const GpuWork> gpu);
  void add_block(const RecordBlock& block);
  void add_timeline();
  void write(std::optional<Ending> ending);

  std::mutex mutex_;
  int p_;
  std::shared_ptr<LedgerFile> file_;
  Backlog backlog_;
  std::map<std::string, double> new_parameters_;

  // What the next write will hold.
  Buffer text_;
  std::uint64_t step_count_ = 0;
  std::vector<TimelineSpan> timeline_;
  Buffer finished_lines_;
};

}  // namespace bsp::detail
