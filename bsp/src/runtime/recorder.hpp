#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/relay.hpp"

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
  Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file, bool is_first,
           std::uint64_t start_bytes);
  /// For the constructor. Where ranks share a process it must be read before an exchange, since
  /// after one the others may be allocating already.
  [[nodiscard]] static std::uint64_t start_bytes_of(const Transport& transport);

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

  /// Collective over the context's own `channel`, before any group is made. From then on records
  /// reach the ledger without a `flush` too.
  void expect_groups(Channel& channel, std::uint64_t superstep);
  /// Whether this rank has to call `tend_while_waiting`.
  [[nodiscard]] bool needs_polling() const { return relay_ && relay_->needs_polling(); }
  void tend_while_waiting() { relay_->tend(now()); }

  void ask_for_flush() { wants_flush_ = true; }
  /// Whether this rank wants a `flush` after the sync that it entered at `time`.
  [[nodiscard]] bool is_due(Nanoseconds time) const;
  /// Collective: writes what has been recorded.
  void flush(Channel& channel);
  /// Collective: also writes the totals and the last line. `error` is empty for a run that ended
  /// well.
  void close(Channel& channel, std::string_view error);

 private:
  [[nodiscard]] bool is_sampled() const;
  void add_step(std::uint32_t site, Nanoseconds start, const Counts& counts,
                const Durations& durations, const Company& company);
  /// Starts the next superstep anew, after so much work on the ledger.
  void set_aside_time(Nanoseconds worked);
  void describe_machine(bool has_failed);
  void claim_notebook();
  void flush(Channel& channel, std::optional<std::string_view> error);

  int rank_;
  int size_;
  int worker_count_;
  std::size_t block_steps_;
  bool measures_rates_;
  std::uint64_t start_bytes_;
  bool is_on_timeline_;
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
  std::string phase_;

  std::uint64_t step_ = 0;
  std::uint32_t next_order_ = 0;
  bool comes_from_group_ = false;
  bool wants_flush_ = false;
  bool is_closing_ = false;
  std::shared_ptr<Notebook> notebook_;
  /// Null but on rank 0.
  std::shared_ptr<Scribe> scribe_;
  std::unique_ptr<Relay> relay_;
};

}  // namespace bsp::detail
