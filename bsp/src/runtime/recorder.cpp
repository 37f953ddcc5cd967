#include "runtime/recorder.hpp"

#include <bit>
#include <limits>
#include <utility>

#include <malloc.h>

#include "core/system.hpp"
#include "cost/ledger_lines.hpp"
#include "runtime/own_rates.hpp"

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

}  // namespace

std::uint64_t Recorder::start_bytes_of(const Transport& transport) {
  const int workers = transport.worker_count();
  return workers == 0 || transport.rank() < workers ? resident_memory_bytes() : 0;
}

Recorder::Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file, bool is_first,
                   std::uint64_t start_bytes)
    : rank_(transport.rank()),
      size_(transport.size()),
      worker_count_(transport.worker_count()),
      block_steps_(worker_count_ == 0
                       ? most_block_steps
                       : std::clamp<std::size_t>(most_records / size_, 16, most_block_steps)),
      measures_rates_((file ? !file->is_started() : is_first) && !is_clock_simulated() &&
                      (worker_count_ == 0 || rank_ < worker_count_)),
      start_bytes_(start_bytes),
      is_on_timeline_(rank_ % ((transport.size() + timeline_ranks - 1) / timeline_ranks) == 0),
      notebook_(std::make_shared<Notebook>(rank_, size_)),
      scribe_(file ? std::make_shared<Scribe>(transport, std::move(file)) : nullptr) {}

void Recorder::set_parameter(std::string_view name, double value) {
  if (scribe_) scribe_->set_parameter(name, value);
}

void Recorder::note_gpu(std::string_view name) {
  const auto lock = notebook_->hold();
  if (!std::exchange(has_noted_gpu_, true)) append_gpu(notebook_->block.lines, rank_, name);
}

std::size_t Recorder::enter_phase(std::string_view name) {
  const std::size_t token = phase_.size();
  phase_.append(phase_.empty() ? "" : "/").append(name);
  return token;
}

void Recorder::leave_phase(std::size_t token) noexcept {
  phase_.resize(std::min(token, phase_.size()));
}

void Recorder::record(const Site& site, std::string_view collective, Flow& flow,
                      const Stamps& stamps, const Company& company) {
  const Nanoseconds start = compute_start_.value_or(stamps.entered);
  if (compute_start_) compute_start_ = stamps.left;
  // Outside a block the clock stands, and these may be longer than all that it has counted.
  const Nanoseconds compute =
      std::max<Nanoseconds>(stamps.entered - start - std::exchange(emulation_, 0), 0);
  const Durations durations{.compute = compute,
                            .send = stamps.posted - stamps.entered,
                            .barrier = stamps.met - stamps.posted,
                            .receive = stamps.left - stamps.met,
                            .gpu_wait = std::min(std::exchange(gpu_wait_, 0), compute)};
  const Counts counts = flow.count();
  comes_from_group_ = !company.members.empty();
  // The order stops short of its wrap, where keys would repeat.
  const bool has_key = company.order < last_order;
  next_order_ = company.order + (has_key ? 1 : 0);
  {
    const auto lock = notebook_->hold();
    const std::uint32_t number = notebook_->sites.find(site, phase_, collective);
    if (has_key) add_step(number, start, counts, durations, company);
    notebook_->sites.add(number, flops_, bytes_, counts, durations, flow, company.members);
  }
  flow.clear();
  gpu_operations_.clear();
  flops_ = 0;
  bytes_ = 0;
  ++step_;
  if (!comes_from_group_ || !relay_) return;
  if (const auto worked = relay_->tend(stamps.left)) set_aside_time(*worked);
}

inline void Recorder::add_step(std::uint32_t site, Nanoseconds start, const Counts& counts,
                               const Durations& durations, const Company& company) {
  RecordBlock& block = notebook_->block;
  const int first_member = comes_from_group_ ? company.members[0] : 0;
  const std::uint64_t key = step_key(company.order, first_member);
  const bool names_it = rank_ == first_member;
  if (names_it && next_order_ == last_order) [[unlikely]]
    warn("until all ranks sync again, further supersteps count only in the ledger's totals");

  if (is_sampled()) {
    block.timeline.push_back({rank_, key, to_seconds(start - opened_),
                              to_seconds(durations.compute), to_seconds(durations.send),
                              to_seconds(durations.barrier), to_seconds(durations.receive)});
  }
  StepSummary& summary = block.steps.emplace_back(rank_, names_it ? site : StepSummary::no_site,
                                                  flops_, bytes_, counts, durations);
  summary.key = key;
  summary.member_count = comes_from_group_ ? static_cast<int>(company.members.size()) : size_;
  if (comes_from_group_ || company.is_uneven)
    block.work.push_back({key, rank_, flops_, durations.compute});
  if (!gpu_operations_.empty()) [[unlikely]] {
    block.gpu.add(key, {rank_, 1, flops_, to_seconds(durations.compute - durations.gpu_wait),
                        std::exchange(gpu_operations_, {})});
  }
}

void Recorder::set_aside_time(Nanoseconds worked) {
  flushing_ += worked;
  if (compute_start_) compute_start_ = now();
}

void Recorder::expect_groups(Channel& channel, std::uint64_t superstep) {
  // Twice a block, so that a program whose ranks all meet now and then flushes first.
  if (!relay_) relay_ = make_relay(channel, superstep, notebook_, scribe_, 2 * block_steps_);
}

bool Recorder::is_sampled() const {
  return is_on_timeline_ &&
         (step_ < timeline_first_steps || step_ - std::bit_floor(step_) < timeline_window_steps);
}

bool Recorder::is_due(Nanoseconds time) const {
  const auto lock = notebook_->hold();
  return wants_flush_ || notebook_->block.steps.size() + 1 >= block_steps_ ||
         time - flushed_ >= flush_interval;
}

void Recorder::flush(Channel& channel) {
  flush(channel, std::nullopt);
}

void Recorder::close(Channel& channel, std::string_view error) {
  claim_notebook();
  Buffer& lines = notebook_->block.lines;
  // A failure may have cut short an earlier attempt.
  if (std::exchange(is_closing_, true)) lines.clear();
  for (const RankTotals& totals : notebook_->sites.totals()) append_totals(lines, totals);
  describe_machine(!error.empty());
  flush(channel, error);
}

void Recorder::describe_machine(bool has_failed) {
  if (worker_count_ > 0 && rank_ >= worker_count_) return;
  Buffer& lines = notebook_->block.lines;
  const std::uint64_t peak_bytes = peak_memory_bytes();
  const std::uint64_t data_bytes = peak_bytes - std::min(peak_bytes, start_bytes_);
  if (worker_count_ == 0) {
    append_memory(lines, rank_, peak_bytes, data_bytes);
  } else if (rank_ == 0) {
    append_memory(lines, rank_, data_bytes / size_, data_bytes / size_);
  }
  if (!measures_rates_ || has_failed) return;
  // Or the measurement's memory would come on top of all that thousands of ranks have freed. Under
  // MPI the heap is left alone, for the reason that memory_block.hpp gives.
  if (worker_count_ > 0) malloc_trim(0);
  // Every core of the run does it, so that they are as loaded as they were.
  const Rates rates = measure_own_rates(data_bytes, std::max(worker_count_, 1));
  if (rank_ == 0) append_rates(lines, rates);
}

void Recorder::claim_notebook() {
  const auto lock = notebook_->hold();
  notebook_->is_being_flushed = true;
}

void Recorder::flush(Channel& channel, std::optional<std::string_view> error) {
  const Nanoseconds start = now();
  claim_notebook();
  notebook_->name_steps();
  RecordBlock& block = notebook_->block;
  block.gather(channel, step_);
  if (scribe_) {
    if (relay_) relay_->receive_all(block.letter_count);
    scribe_->write_all(
        block, error ? std::optional(Scribe::Ending{*error, to_seconds(flushing_)}) : std::nullopt);
  }
  notebook_->clear(start);
  next_order_ = 0;
  wants_flush_ = false;
  // Otherwise the others' wait for rank 0 would count in their next superstep.
  channel.conclude("the writing of the ledger", step_);
  if (relay_) relay_->end_flush();
  flushed_ = now();
  set_aside_time(flushed_ - start);
  const auto lock = notebook_->hold();
  notebook_->is_being_flushed = false;
}

}  // namespace bsp::detail
