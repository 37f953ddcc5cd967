#include "runtime/recording/recorder.hpp"

#include <bit>
#include <limits>
#include <utility>

#include <malloc.h>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "cost/ledger_writer/core_rates.hpp"
#include "cost/ledger_writer/ledger_lines.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_block_steps = 1024;
/// In one process, the most records that all ranks hold together.
constexpr std::size_t most_records = std::size_t{1} << 17;
constexpr Nanoseconds flush_interval = 1'000'000'000;

constexpr std::uint32_t last_order = std::numeric_limits<std::uint32_t>::max();

constexpr int timeline_ranks = 64;
constexpr std::uint64_t timeline_first_steps = 128;
constexpr std::uint64_t timeline_window_steps = 16;

/// Collective: merges all ranks' blocks into rank 0's, up a tree. There `work` ends up sorted by
/// key and rank. If a rank's failure interrupts it, it does so before any block has changed.
void gather(RecordBlock& block, Channel& channel) {
  constexpr int fan_in = 16;
  const int rank = channel.rank();
  for (std::int64_t stride = 1; stride < channel.size(); stride *= fan_in) {
    const auto parent = static_cast<int>(rank - (rank % (stride * fan_in)));
    const bool sends = rank % stride == 0 && rank != parent;
    const Buffer own = sends ? block.packed() : Buffer();
    const Segment segment{parent, own.bytes()};
    const Inbound& inbound =
        channel.exchange("the writing of the ledger", {.segments = {&segment, sends ? 1U : 0U}});
    for (const Segment& child : inbound.messages) block.merge(child.bytes);
  }
  if (rank != 0) return;
  std::ranges::sort(block.work, {},
                    [](const RankWork& item) { return std::pair(item.key, item.rank); });
}

}  // namespace

std::uint64_t Recorder::start_bytes_of(const Transport& transport) {
  const int workers = transport.worker_count();
  return workers == 0 || transport.rank() < workers ? resident_memory_bytes() : 0;
}

Recorder::Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file, bool is_first,
                   std::uint64_t start_bytes, const MemoryCount* memory)
    : rank_(transport.rank()),
      size_(transport.size()),
      worker_count_(transport.worker_count()),
      block_steps_(worker_count_ == 0
                       ? most_block_steps
                       : std::clamp<std::size_t>(most_records / size_, 16, most_block_steps)),
      measures_rates_((file ? !file->is_started() : is_first) && !is_clock_simulated() &&
                      (worker_count_ == 0 || rank_ < worker_count_)),
      start_bytes_(start_bytes),
      memory_(memory),
      is_on_timeline_(rank_ % ((transport.size() + timeline_ranks - 1) / timeline_ranks) == 0),
      records_(std::make_shared<RecordBuffer>(rank_, size_)),
      writer_(file ? std::make_shared<LedgerWriter>(std::move(file), size_, transport.node_count(),
                                                    worker_count_)
                   : nullptr) {}

void Recorder::set_parameter(std::string_view name, double value) {
  const UncountedMemory uncounted;
  if (writer_) writer_->set_parameter(name, value);
}

void Recorder::note_gpu(std::string_view name) {
  const UncountedMemory uncounted;
  const auto lock = records_->lock();
  if (!std::exchange(has_noted_gpu_, true)) append_gpu(records_->block.lines, rank_, name);
}

std::size_t Recorder::enter_phase(std::string_view name) {
  const UncountedMemory uncounted;
  const std::size_t token = phase_.size();
  phase_.append(phase_.empty() ? "" : "/").append(name);
  return token;
}

void Recorder::leave_phase(std::size_t token) noexcept {
  phase_.resize(std::min(token, phase_.size()));
}

void Recorder::record(const Site& site, std::string_view collective, TrafficCounter& counter,
                      const Timestamps& stamps, const Participants& participants) {
  const UncountedMemory uncounted;
  const Nanoseconds start = compute_start_.value_or(stamps.entered);
  if (compute_start_) compute_start_ = stamps.left;
  // Compute time is not measured outside a block, so the emulation and GPU wait times can exceed
  // it, and must be clamped.
  const Nanoseconds compute =
      std::max<Nanoseconds>(stamps.entered - start - std::exchange(emulation_, 0), 0);
  const Durations durations{.compute = compute,
                            .send = stamps.posted - stamps.entered,
                            .barrier = stamps.past_barrier - stamps.posted,
                            .receive = stamps.left - stamps.past_barrier,
                            .gpu_wait = std::min(std::exchange(gpu_wait_, 0), compute)};
  const Counts counts = counter.count();
  comes_from_group_ = !participants.members.empty();
  // The logical time saturates, since keys would repeat if it wrapped around.
  const bool has_key = participants.order < last_order;
  next_order_ = participants.order + (has_key ? 1 : 0);
  {
    const auto lock = records_->lock();
    const std::uint32_t number = records_->sites.find(site, phase_, collective);
    if (has_key) add_step(number, start, counts, durations, participants);
    records_->sites.add(number, flops_, bytes_, counts, durations, counter, participants.members);
  }
  counter.clear();
  gpu_operations_.clear();
  flops_ = 0;
  bytes_ = 0;
  ++step_;
  if (!comes_from_group_ || !forwarder_) return;
  if (const auto worked = forwarder_->forward(stamps.left)) exclude_ledger_time(*worked);
}

inline void Recorder::add_step(std::uint32_t site, Nanoseconds start, const Counts& counts,
                               const Durations& durations, const Participants& participants) {
  RecordBlock& block = records_->block;
  const int first_member = comes_from_group_ ? participants.members[0] : 0;
  const std::uint64_t key = step_key(participants.order, first_member);
  const bool is_first_member = rank_ == first_member;
  if (is_first_member && next_order_ == last_order) [[unlikely]]
    warn("until all ranks sync again, further supersteps count only in the ledger's totals");

  if (is_sampled()) {
    block.timeline.push_back({rank_, key, to_seconds(start - opened_),
                              to_seconds(durations.compute), to_seconds(durations.send),
                              to_seconds(durations.barrier), to_seconds(durations.receive)});
  }
  StepSummary& summary = block.steps.emplace_back(
      rank_, is_first_member ? site : StepSummary::no_site, flops_, bytes_, counts, durations);
  summary.key = key;
  summary.member_count = comes_from_group_ ? static_cast<int>(participants.members.size()) : size_;
  if (comes_from_group_ || participants.is_uneven)
    block.work.push_back({key, rank_, flops_, durations.compute});
  if (!gpu_operations_.empty()) [[unlikely]] {
    block.gpu.add(key, {rank_, 1, flops_, to_seconds(durations.compute - durations.gpu_wait),
                        std::exchange(gpu_operations_, {})});
  }
}

void Recorder::exclude_ledger_time(Nanoseconds worked) {
  flushing_ += worked;
  if (compute_start_) compute_start_ = now();
}

void Recorder::expect_groups(Channel& channel) {
  const UncountedMemory uncounted;
  // With twice the flush threshold, a program that regularly syncs all ranks flushes before it has
  // to forward.
  if (!forwarder_) forwarder_ = make_forwarder(channel, records_, writer_, 2 * block_steps_);
}

bool Recorder::is_sampled() const {
  return is_on_timeline_ &&
         (step_ < timeline_first_steps || step_ - std::bit_floor(step_) < timeline_window_steps);
}

bool Recorder::is_due(Nanoseconds time) const {
  const auto lock = records_->lock();
  return wants_flush_ || records_->block.steps.size() + 1 >= block_steps_ ||
         time - flushed_ >= flush_interval;
}

void Recorder::flush(Channel& channel) {
  flush(channel, std::nullopt);
}

void Recorder::close(Channel& channel, std::string_view error) {
  const UncountedMemory uncounted;
  claim_records();
  Buffer& lines = records_->block.lines;
  // A failure may have cut short an earlier attempt.
  if (std::exchange(is_closing_, true)) lines.clear();
  for (const RankTotals& totals : records_->sites.totals()) append_totals(lines, totals);
  describe_machine(!error.empty());
  flush(channel, error);
}

void Recorder::describe_machine(bool has_failed) {
  if (worker_count_ > 0 && rank_ >= worker_count_) return;
  Buffer& lines = records_->block.lines;
  const std::uint64_t peak_bytes = peak_memory_bytes();
  const std::uint64_t data_bytes = peak_bytes - std::min(peak_bytes, start_bytes_);
  if (worker_count_ == 0) {
    append_memory(lines, rank_, peak_bytes, data_bytes);
  } else if (rank_ == 0) {
    append_memory(lines, rank_, data_bytes / size_, data_bytes / size_,
                  memory_ != nullptr ? memory_->peaks() : MemoryPeaks{});
  }
  if (!measures_rates_ || has_failed) return;
  // Return freed memory first, or the measurement's buffers would add to all that thousands of
  // ranks have freed. Under MPI the heap is left alone, for the reason given in memory_block.hpp.
  if (worker_count_ > 0) malloc_trim(0);
  // All cores of the run measure at once, so that the node is as loaded as during the run.
  const Rates rates = measure_core_rates(data_bytes, std::max(worker_count_, 1));
  if (rank_ == 0) append_rates(lines, rates);
}

void Recorder::claim_records() {
  const auto lock = records_->lock();
  records_->is_being_flushed = true;
}

void Recorder::flush(Channel& channel, std::optional<std::string_view> error) {
  const UncountedMemory uncounted;
  const Nanoseconds start = now();
  claim_records();
  records_->name_steps();
  RecordBlock& block = records_->block;
  gather(block, channel);
  if (writer_) {
    if (forwarder_) forwarder_->receive_all(block.forwarded_count);
    writer_->write_all(
        block,
        error ? std::optional(LedgerWriter::Ending{*error, to_seconds(flushing_)}) : std::nullopt);
  }
  records_->clear(start);
  next_order_ = 0;
  wants_flush_ = false;
  // Without this barrier, the time that the others wait for rank 0 to write would count in their
  // next superstep.
  channel.conclude("the writing of the ledger");
  if (forwarder_) forwarder_->end_flush();
  flushed_ = now();
  exclude_ledger_time(flushed_ - start);
  const auto lock = records_->lock();
  records_->is_being_flushed = false;
}

}  // namespace bsp::detail
