#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cpu/compute_clock.hpp"
#include "core/own_mpi_calls.hpp"
#include "runtime/recording/record_forwarder.hpp"
#include "runtime/recording/region_table.hpp"
#include "runtime/recording/resource_meter.hpp"
#include "runtime/recording/tracing.hpp"

namespace bsp::detail {

/// The times at which one rank passed the stages of one sync.
struct Timestamps {
  Nanoseconds entered = 0;
  Nanoseconds posted = 0;
  Nanoseconds past_barrier = 0;
  Nanoseconds left = 0;
};

/// The ranks that took part in a sync, and its logical time (Control::order).
struct Participants {
  /// The group's members, as ranks of the Context. Empty for the Context's own World.
  std::span<const int> members;
  std::uint32_t order;
  /// Set if some member's previous sync was a group's, so that the members did not all start this
  /// superstep together.
  bool is_uneven;
  /// The id of the transport.
  std::uint64_t transport = 0;
  /// Set if the rank waited only for these ranks of the Context. `order` is then not used.
  std::optional<std::span<const int>> neighbours = std::nullopt;
  /// Set if the rank went on between the start of the exchange and its wait.
  std::optional<OverlappedWork> overlap = std::nullopt;
  /// Set if it called Pending::test meanwhile, for this exchange or another.
  bool is_tested = false;
};

/// Records the supersteps of one rank of one context, on all its Worlds. Where the program's MPI
/// calls are recorded, it hands them to that recorder, and writes no ledger of its own.
class Recorder {
 public:
  /// `file` is null except on rank 0.
  Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file,
           const RecordingStart& start);

  void add_work(double flops, double bytes) {
    flops_ += flops;
    bytes_ += bytes;
  }
  void set_parameter(std::string_view name, double value);

  /// Records which device is in use. `name` is empty for the emulated device.
  void note_gpu(std::string_view name);
  /// Records that the rank has taken device memory, or with a negative count given it back.
  void add_device_memory(std::int64_t size_bytes) {
    device_bytes_ += size_bytes;
    peak_device_bytes_ = std::max(peak_device_bytes_, device_bytes_);
  }
  /// Records a completed copy or kernel launch.
  void add_gpu_operation(const GpuOperation& operation) {
    add_operation(gpu_operations_, operation);
  }
  /// These add time of the present compute phase that was spent waiting for a GPU, or emulating
  /// one.
  void add_gpu_wait(Nanoseconds time) { gpu_wait_ += time; }
  void add_emulation(Nanoseconds time);
  /// Returns a token for `leave_phase`.
  [[nodiscard]] std::size_t enter_phase(std::string_view name);
  void leave_phase(std::size_t token) noexcept;
  /// Likewise for World::region.
  [[nodiscard]] std::size_t enter_region(std::string_view name);
  void leave_region(std::size_t token) noexcept;

  /// Time counts as compute only between `resume` and `pause`.
  void resume();
  void pause();

  /// Call it on entering a sync, before any other rank can run on this thread.
  void end_compute(Nanoseconds time) {
    clock_.advance(time);
    if (is_traced()) set_in_runtime(true);
  }
  /// These follow `end_compute(from)`, for a call that starts an exchange or tests one, and end the
  /// interruption. Its time goes to the next superstep that is recorded.
  void resume_after_start(Nanoseconds from, Nanoseconds to);
  void resume_after_test(Nanoseconds from, Nanoseconds to);
  /// All that this rank has computed up to the last `end_compute`.
  [[nodiscard]] OverlappedWork computed() const {
    return {recorded_.flops + flops_, clock_.compute()};
  }
  [[nodiscard]] std::uint64_t test_count() const { return test_count_; }
  /// Records a completed superstep, and clears `counter`.
  void record(const Site& site, std::string_view collective, TrafficCounter& counter,
              const Timestamps& stamps, const Participants& participants);
  /// The values that this rank contributes to its next sync; see Participants.
  [[nodiscard]] std::uint32_t next_order() const { return next_order_; }
  [[nodiscard]] bool comes_from_group() const { return comes_from_group_; }

  /// Collective over the context's own `channel`, before any group or Halo is made. From then on
  /// records reach the ledger without a `flush` too.
  void expect_groups(Channel& channel);
  [[nodiscard]] bool expects_groups() const { return expects_groups_; }
  /// Whether this rank has to call `forward_while_waiting`.
  [[nodiscard]] bool needs_polling() const { return forwarder_ && forwarder_->needs_polling(); }
  void forward_while_waiting() { forwarder_->forward(now()); }

  void ask_for_flush() { wants_flush_ = true; }
  /// Whether this rank wants a `flush` after the sync that it entered at `time`.
  [[nodiscard]] bool is_due(Nanoseconds time) const;
  /// Collective: writes what has been recorded.
  void flush(Channel& channel);
  /// Collective: flushes, and also writes the totals and the last line. `error` is empty if the run
  /// succeeded.
  void close(Channel& channel, std::string_view error);

 private:
  [[nodiscard]] bool is_traced() const { return !world_ranks_.empty(); }
  [[nodiscard]] SuperstepTracer* tracer() const { return is_traced() ? active_tracer() : nullptr; }
  void trace(const Site& site, std::string_view collective, const Counts& counts,
             const TrafficCounter& counter, const Participants& participants, Nanoseconds gpu_wait);
  /// Whether the present superstep of this rank is included in the timeline.
  [[nodiscard]] bool is_sampled() const;
  [[nodiscard]] std::uint32_t order_of(const Participants& participants) const;
  void add_step(std::uint32_t site, std::uint32_t order, Nanoseconds start, const Counts& counts,
                const Durations& durations, const Participants& participants);
  /// Counts `worked` as time spent on the ledger, and restarts the compute phase so as to exclude
  /// it.
  void exclude_ledger_time(Nanoseconds worked);
  /// Takes this rank's times in the superstep that has just ended from the clocks.
  [[nodiscard]] Durations take_durations(const Timestamps& stamps);
  [[nodiscard]] RegionTable::Progress progress();
  /// Keeps the forwarder away from the records until the flush ends.
  void claim_records();
  void flush(Channel& channel, std::optional<std::string_view> error);

  int rank_;
  int size_;
  std::size_t block_steps_;
  bool is_on_timeline_;
  Nanoseconds opened_ = now();
  Nanoseconds flushed_ = opened_;
  Nanoseconds flushing_ = 0;
  ComputeClock clock_;
  /// Null unless there is a host application.
  std::shared_ptr<HostClock> host_;
  /// The wait for the other ranks' hosts that the first superstep has yet to be charged.
  Nanoseconds opening_wait_;
  ResourceMeter resources_;
  RegionTable regions_;

  /// The sums over the supersteps that have been recorded.
  RegionTable::Progress recorded_{};
  Nanoseconds recorded_preempted_ = 0;

  double flops_ = 0;
  double bytes_ = 0;
  Nanoseconds gpu_wait_ = 0;
  Nanoseconds starting_ = 0;
  Nanoseconds testing_ = 0;
  std::uint64_t test_count_ = 0;
  std::vector<GpuOperation> gpu_operations_;
  bool has_noted_gpu_ = false;
  std::int64_t device_bytes_ = 0;
  std::int64_t peak_device_bytes_ = 0;
  std::string phase_;

  std::uint64_t step_ = 0;
  std::uint32_t next_order_ = 0;
  bool comes_from_group_ = false;
  bool expects_groups_ = false;
  bool wants_flush_ = false;
  bool is_closing_ = false;
  std::shared_ptr<RecordBuffer> records_;
  /// Null except on rank 0.
  std::shared_ptr<LedgerWriter> writer_;
  std::unique_ptr<RecordForwarder> forwarder_;
  /// The Context's ranks in MPI_COMM_WORLD. Empty unless MPI calls are recorded.
  std::vector<int> world_ranks_;
};

}  // namespace bsp::detail
