#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cost/ledger_file.hpp"
#include "runtime/record_block.hpp"
#include "runtime/site_table.hpp"

namespace bsp::detail {

/// The moments of one sync on one rank.
struct Stamps {
  Nanoseconds entered = 0;
  Nanoseconds posted = 0;
  Nanoseconds met = 0;
  Nanoseconds left = 0;
};

/// Who took part in a sync, and when.
struct Company {
  /// As ranks of the context. Empty for the context's own World.
  std::span<const int> members;
  std::uint32_t order;
  /// Some member comes from a sync of a group, so their clocks may differ.
  bool is_uneven;
};

/// Records the supersteps of one rank of one context, on all its Worlds.
class Recorder {
 public:
  /// `file` is null but on rank 0. `is_first`: this rank has recorded no other context.
  Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file, bool is_first);

  void add_work(double flops, double bytes) {
    flops_ += flops;
    bytes_ += bytes;
  }
  void set_parameter(std::string_view name, double value);

  /// `name` is empty for the emulated device.
  void note_gpu(std::string_view name);
  /// A copy or a launch that has ended.
  void add_gpu_operation(const GpuOperation& operation) {
    add_operation(gpu_operations_, operation);
  }
  /// Time of the present compute phase that went on waiting for a GPU, or on standing in for one.
  void add_gpu_wait(Nanoseconds time) { gpu_wait_ += time; }
  void add_emulation(Nanoseconds time) { emulation_ += time; }
  /// Returns a token for `leave_phase`.
  [[nodiscard]] std::size_t enter_phase(std::string_view name);
  void leave_phase(std::size_t token) noexcept;

  /// Time counts as compute between these two only.
  void resume() { compute_start_ = now(); }
  void pause() { compute_start_.reset(); }

  void record(const Site& site, std::string_view collective, Flow& flow, const Stamps& stamps,
              const Company& company);
  /// What this rank brings to its next sync; see Company.
  [[nodiscard]] std::uint32_t next_order() const { return next_order_; }
  [[nodiscard]] bool comes_from_group() const { return comes_from_group_; }

  /// Whether this rank wants a `flush` after the sync that it entered at `time`.
  [[nodiscard]] bool is_due(Nanoseconds time) const;
  /// Collective: writes what has been recorded.
  void flush(Channel& channel);
  /// Collective: also writes the totals and the last line. `error` is empty for a run that ended
  /// well.
  void close(Channel& channel, std::string_view error);

 private:
  [[nodiscard]] bool is_sampled() const;
  void describe_machine(bool has_failed);
  void write_timeline(std::uint64_t first_step);
  void write(std::optional<std::string_view> ending);
  void flush(Channel& channel, std::optional<std::string_view> ending);

  int rank_;
  int size_;
  int worker_count_;
  std::size_t block_steps_;
  bool measures_rates_;
  std::uint64_t start_bytes_;
  bool is_on_timeline_;
  std::shared_ptr<LedgerFile> file_;
  Nanoseconds opened_ = now();
  Nanoseconds flushed_ = opened_;
  Nanoseconds flushing_ = 0;
  std::optional<Nanoseconds> compute_start_;

  double flops_ = 0;
  double bytes_ = 0;
  Nanoseconds gpu_wait_ = 0;
  Nanoseconds emulation_ = 0;
  std::vector<GpuOperation> gpu_operations_;
  bool has_noted_gpu_ = false;
  std::map<std::string, double> new_parameters_;
  std::string phase_;

  std::uint64_t step_ = 0;
  std::uint32_t next_order_ = 0;
  bool comes_from_group_ = false;
  bool is_closing_ = false;
  SiteTable sites_;
  RecordBlock block_;
  Buffer text_;
};

}  // namespace bsp::detail
