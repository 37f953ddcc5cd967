#include "runtime/recording/recorder.hpp"

#include <limits>
#include <utility>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "cost/ledger_writer/ledger_lines.hpp"
#include "cost/ledger_writer/timeline_sample.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_block_steps = 1024;
/// In one process, the most records that all ranks hold together.
constexpr std::size_t most_records = std::size_t{1} << 17;
constexpr Nanoseconds flush_interval = 1'000'000'000;

constexpr std::uint32_t last_order = std::numeric_limits<std::uint32_t>::max();

/// A split sync gets its logical time at its start. It is moved on by this much, so that it is
/// listed after the exchanges that end before its wait.
constexpr std::uint32_t orders_in_split_sync = 16;

/// Collective: merges all ranks' blocks into rank 0's, up a tree. There `work` ends up sorted by
/// key and rank. If a rank's failure interrupts it, it does so before any block has changed.
void gather(RecordBlock& block, Channel& channel) {
  constexpr int fan_in = 16;
  const int rank = channel.rank();
  if (!std::ranges::is_sorted(block.steps, {}, &StepSummary::key))
    std::ranges::sort(block.steps, {}, &StepSummary::key);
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

Recorder::Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file,
                   const RecordingStart& start)
    : rank_(transport.rank()),
      size_(transport.size()),
      block_steps_(transport.worker_count() == 0
                       ? most_block_steps
                       : std::clamp<std::size_t>(most_records / size_, 16, most_block_steps)),
      is_on_timeline_(is_rank_on_timeline(rank_, size_)),
      clock_(transport.shares_cores()),
      host_(start.host),
      opening_wait_(start.wait),
      resources_(transport, start, file ? !file->is_started() : start.is_first),
      regions_(rank_),
      records_(std::make_shared<RecordBuffer>(rank_, size_)),
      writer_(file ? std::make_shared<LedgerWriter>(std::move(file), size_, transport.node_count(),
                                                    transport.worker_count())
                   : nullptr),
      world_ranks_(start.is_traced ? transport.world_ranks() : std::vector<int>()) {}

void Recorder::resume() {
  resources_.begin_block();
  if (is_traced()) set_in_runtime(false);
  clock_.start(now());
}

void Recorder::pause() {
  clock_.stop();
  if (is_traced()) set_in_runtime(true);
  resources_.end_block();
}

void Recorder::set_parameter(std::string_view name, double value) {
  const UncountedMemory uncounted;
  if (writer_) writer_->set_parameter(name, value);
  if (SuperstepTracer* const traced = tracer(); traced != nullptr && rank_ == 0) {
    Buffer line;
    append_parameters(line, {{std::string(name), value}});
    traced->add_lines(line.bytes());
  }
}

void Recorder::note_gpu(std::string_view name) {
  const UncountedMemory uncounted;
  const auto lock = records_->lock();
  if (!std::exchange(has_noted_gpu_, true)) append_gpu(records_->block.lines, rank_, name);
}

void Recorder::add_emulation(Nanoseconds time) {
  clock_.exclude(time);
  if (SuperstepTracer* const traced = tracer()) traced->exclude(time);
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

std::size_t Recorder::enter_region(std::string_view name) {
  const UncountedMemory uncounted;
  return regions_.enter(name, progress());
}

void Recorder::leave_region(std::size_t token) noexcept {
  regions_.leave(token, progress());
}

RegionTable::Progress Recorder::progress() {
  clock_.advance(now());
  return {clock_.compute(), recorded_.flops + flops_, recorded_.bytes + bytes_};
}

void Recorder::resume_after_start(Nanoseconds from, Nanoseconds to) {
  if (is_traced()) set_in_runtime(false);
  starting_ += to - from;
  clock_.skip_to(to);
  if (host_) host_->skip(from, to);
}

void Recorder::resume_after_test(Nanoseconds from, Nanoseconds to) {
  if (is_traced()) set_in_runtime(false);
  testing_ += to - from;
  ++test_count_;
  clock_.skip_to(to);
  if (host_) host_->skip(from, to);
}

inline std::uint32_t Recorder::order_of(const Participants& participants) const {
  if (participants.neighbours) return next_order_;
  const std::uint32_t later = participants.overlap ? orders_in_split_sync : 0;
  return participants.order + std::min(later, last_order - participants.order);
}

inline Durations Recorder::take_durations(const Timestamps& stamps) {
  const Nanoseconds compute = clock_.compute() - std::exchange(recorded_.compute, clock_.compute());
  const Nanoseconds preempted =
      clock_.preempted() - std::exchange(recorded_preempted_, clock_.preempted());
  if (clock_.is_running()) clock_.start(stamps.left);
  if (host_) host_->skip(stamps.entered, stamps.left);
  return {.compute = compute,
          .send = stamps.posted - stamps.entered + std::exchange(starting_, 0),
          .barrier = stamps.past_barrier - stamps.posted + preempted +
                     std::exchange(opening_wait_, 0) + std::exchange(testing_, 0),
          .receive = stamps.left - stamps.past_barrier,
          // Outside a block the wait for a GPU is measured, but compute is not.
          .gpu_wait = std::min(std::exchange(gpu_wait_, 0), compute),
          .preempted = preempted,
          .between_blocks = host_ ? host_->take() : 0};
}

void Recorder::record(const Site& site, std::string_view collective, TrafficCounter& counter,
                      const Timestamps& stamps, const Participants& participants) {
  const UncountedMemory uncounted;
  const Nanoseconds start = clock_.is_running() ? clock_.started() : stamps.entered;
  const Durations durations = take_durations(stamps);
  const Counts counts = counter.count();
  comes_from_group_ = !participants.members.empty() || participants.neighbours;
  const std::uint32_t order = order_of(participants);
  // The logical time saturates, since keys would repeat if it wrapped around.
  const bool has_key = order < last_order;
  next_order_ = std::max(next_order_, order + (has_key ? 1 : 0));
  if (is_traced()) [[unlikely]] {
    trace(site, collective, counts, counter, participants, durations.gpu_wait);
  } else {
    const auto lock = records_->lock();
    const std::uint32_t number = records_->sites.find(site, phase_, collective);
    if (has_key) add_step(number, order, start, counts, durations, participants);
    records_->sites.add(number, flops_, bytes_, counts, durations, counter, participants.members);
    if (participants.neighbours) records_->sites.add_neighbours(number, *participants.neighbours);
  }
  counter.clear();
  gpu_operations_.clear();
  recorded_.flops += std::exchange(flops_, 0);
  recorded_.bytes += std::exchange(bytes_, 0);
  ++step_;
  if (!forwarder_ || !(comes_from_group_ || participants.overlap)) return;
  if (const auto worked = forwarder_->forward(stamps.left)) exclude_ledger_time(*worked);
}

void Recorder::trace(const Site& site, std::string_view collective, const Counts& counts,
                     const TrafficCounter& counter, const Participants& participants,
                     Nanoseconds gpu_wait) {
  SuperstepTracer* const traced = tracer();
  if (traced == nullptr) return;
  const std::span<const int> members = participants.members;
  std::vector<TrafficCounter::Amount> messages(counter.messages().begin(),
                                               counter.messages().end());
  for (TrafficCounter::Amount& message : messages)
    message.rank = world_ranks_[members.empty() ? message.rank : members[message.rank]];
  std::vector<int> ranks;
  for (const int rank : participants.neighbours.value_or(members))
    ranks.push_back(world_ranks_[rank]);
  const bool is_among_neighbours = participants.neighbours.has_value();
  const std::string source = source_line(site);
  Buffer gpu_log;
  if (!gpu_operations_.empty()) {
    GpuLog log;
    log.add(0, {.operations = gpu_operations_});
    log.pack(gpu_log);
  }
  traced->add_superstep({.label = site.label.empty() ? source : site.label,
                         .source = source,
                         .phase = phase_,
                         .collective = collective,
                         .ranks = members.empty() && !is_among_neighbours ? world_ranks_ : ranks,
                         .is_among_neighbours = is_among_neighbours,
                         .channel = participants.transport,
                         .flops = flops_,
                         .memory_bytes = bytes_,
                         .counts = counts,
                         .messages = messages,
                         .bytes_to_each = counter.bytes_to_each(),
                         .overlap = participants.overlap,
                         .is_tested = participants.is_tested,
                         .gpu_log = gpu_log.bytes(),
                         .gpu_wait = gpu_wait});
}

inline void Recorder::add_step(std::uint32_t site, std::uint32_t order, Nanoseconds start,
                               const Counts& counts, const Durations& durations,
                               const Participants& participants) {
  RecordBlock& block = records_->block;
  const auto& [members, merged_order, is_uneven, transport, neighbours, overlap, is_tested] =
      participants;
  const int first_member = members.empty() ? 0 : members[0];
  const std::uint64_t key =
      neighbours || overlap ? step_key_on(order, transport) : step_key(order, first_member);
  const bool is_first_member = rank_ == first_member;
  if (is_first_member && next_order_ == last_order) [[unlikely]]
    warn("until all ranks sync again, further supersteps count only in the ledger's totals");

  if (is_sampled()) {
    block.timeline.push_back(
        {rank_, key, to_seconds(start - opened_), to_seconds(durations.compute),
         to_seconds(durations.send), to_seconds(durations.barrier), to_seconds(durations.receive),
         to_seconds(overlap ? std::min(overlap->compute, durations.compute) : 0)});
  }
  StepSummary& summary =
      block.steps.emplace_back(rank_, is_first_member || neighbours ? site : StepSummary::no_site,
                               flops_, bytes_, counts, durations);
  summary.key = key;
  summary.member_count = members.empty() ? size_ : static_cast<int>(members.size());
  summary.is_among_neighbours = neighbours.has_value();
  summary.is_tested = is_tested;
  if (overlap) summary.set_overlap(*overlap);
  // At the start of a split sync the ranks could not yet know of the exchanges that end before it.
  if (comes_from_group_ || is_uneven || (overlap && expects_groups_))
    block.work.push_back(
        {key, rank_, flops_, durations.compute, overlap.value_or(OverlappedWork{})});
  if (!gpu_operations_.empty()) [[unlikely]] {
    block.gpu.add(key, {rank_, 1, flops_, to_seconds(durations.compute - durations.gpu_wait),
                        std::exchange(gpu_operations_, {})});
  }
}

void Recorder::exclude_ledger_time(Nanoseconds worked) {
  flushing_ += worked;
  const Nanoseconds time = now();
  if (clock_.is_running()) clock_.start(time);
  if (host_) host_->skip(time - worked, time);
}

void Recorder::expect_groups(Channel& channel) {
  const UncountedMemory uncounted;
  expects_groups_ = true;
  // With twice the flush threshold, a program that regularly syncs all ranks flushes before it has
  // to forward.
  if (!forwarder_ && !is_traced())
    forwarder_ = make_forwarder(channel, records_, writer_, 2 * block_steps_);
}

bool Recorder::is_sampled() const {
  return is_on_timeline_ && is_step_on_timeline(step_);
}

bool Recorder::is_due(Nanoseconds time) const {
  if (is_traced()) return false;
  const auto lock = records_->lock();
  return wants_flush_ || records_->block.steps.size() + 1 >= block_steps_ ||
         time - flushed_ >= flush_interval;
}

void Recorder::flush(Channel& channel) {
  flush(channel, std::nullopt);
}

void Recorder::close(Channel& channel, std::string_view error) {
  const UncountedMemory uncounted;
  if (SuperstepTracer* const traced = tracer()) {
    Buffer lines;
    for (RegionTotals totals : regions_.totals()) {
      totals.rank = world_ranks_[rank_];
      append_region(lines, totals);
    }
    // A traced run has no other lines in its block than that of `note_gpu`.
    lines.append(records_->block.lines.bytes());
    if (peak_device_bytes_ > 0) append_gpu_memory(lines, world_ranks_[rank_], peak_device_bytes_);
    traced->add_lines(lines.bytes());
  }
  if (is_traced()) return;
  claim_records();
  Buffer& lines = records_->block.lines;
  // A failure may have cut short an earlier attempt.
  if (std::exchange(is_closing_, true)) lines.clear();
  for (const RankTotals& totals : records_->sites.totals()) append_totals(lines, totals);
  for (const RegionTotals& totals : regions_.totals()) append_region(lines, totals);
  if (peak_device_bytes_ > 0) append_gpu_memory(lines, rank_, peak_device_bytes_);
  resources_.describe(lines, !error.empty());
  flush(channel, error);
}

void Recorder::claim_records() {
  const auto lock = records_->lock();
  records_->is_being_flushed = true;
}

void Recorder::flush(Channel& channel, std::optional<std::string_view> error) {
  const UncountedMemory uncounted;
  const InRuntime in_runtime;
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
