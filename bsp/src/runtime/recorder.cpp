#include "runtime/recorder.hpp"

#include <bit>
#include <utility>

#include "core/system.hpp"
#include "cost/ledger_lines.hpp"
#include "runtime/own_rates.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_block_steps = 1024;
/// In one process, the most records that all ranks hold together.
constexpr std::size_t most_records = std::size_t{1} << 17;
constexpr Nanoseconds flush_interval = 1'000'000'000;

constexpr int timeline_ranks = 64;
constexpr std::uint64_t timeline_first_steps = 128;
constexpr std::uint64_t timeline_window_steps = 16;

}  // namespace

Recorder::Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file, bool is_first)
    : rank_(transport.rank()),
      size_(transport.size()),
      worker_count_(transport.worker_count()),
      block_steps_(worker_count_ == 0
                       ? most_block_steps
                       : std::clamp<std::size_t>(most_records / size_, 16, most_block_steps)),
      measures_rates_((file ? !file->is_started() : is_first) && !is_clock_simulated() &&
                      (worker_count_ == 0 || rank_ < worker_count_)),
      start_bytes_(worker_count_ == 0 || rank_ < worker_count_ ? resident_memory_bytes() : 0),
      is_on_timeline_(rank_ % ((transport.size() + timeline_ranks - 1) / timeline_ranks) == 0),
      file_(std::move(file)),
      sites_(rank_) {
  if (file_ && !file_->is_started()) {
    append_header(text_, transport.size(), transport.node_count(), worker_count_);
    file_->write(text_.bytes(), 0);
  }
}

void Recorder::set_parameter(std::string_view name, double value) {
  if (file_) new_parameters_[std::string(name)] = value;
}

void Recorder::note_gpu(std::string_view name) {
  if (!std::exchange(has_noted_gpu_, true)) append_gpu(block_.lines, rank_, name);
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
  const std::uint32_t number = sites_.find(site, phase_, collective);

  comes_from_group_ = !company.members.empty();
  const int first_member = comes_from_group_ ? company.members[0] : 0;
  const std::uint64_t key = step_key(company.order, first_member);
  next_order_ = company.order + 1;

  if (is_sampled()) {
    block_.timeline.push_back({rank_, key, to_seconds(start - opened_),
                               to_seconds(durations.compute), to_seconds(durations.send),
                               to_seconds(durations.barrier), to_seconds(durations.receive)});
  }
  const bool names_it = rank_ == first_member;
  StepSummary& summary = block_.steps.emplace_back(rank_, names_it ? number : StepSummary::no_site,
                                                   flops_, bytes_, counts, durations);
  summary.key = key;
  summary.member_count = comes_from_group_ ? static_cast<int>(company.members.size()) : size_;
  if (comes_from_group_ || company.is_uneven)
    block_.work.push_back({key, rank_, flops_, durations.compute});
  if (!gpu_operations_.empty()) [[unlikely]] {
    block_.gpu.add(key, {rank_, 1, flops_, to_seconds(compute - durations.gpu_wait),
                         std::exchange(gpu_operations_, {})});
  }
  if (names_it && rank_ != 0) block_.namings.try_emplace({rank_, number}, sites_.naming(number));
  sites_.add(number, flops_, bytes_, counts, durations, flow, company.members);
  flow.clear();
  flops_ = 0;
  bytes_ = 0;
  ++step_;
}

bool Recorder::is_sampled() const {
  return is_on_timeline_ &&
         (step_ < timeline_first_steps || step_ - std::bit_floor(step_) < timeline_window_steps);
}

bool Recorder::is_due(Nanoseconds time) const {
  return block_.steps.size() + 1 >= block_steps_ || time - flushed_ >= flush_interval;
}

void Recorder::flush(Channel& channel) {
  flush(channel, std::nullopt);
}

void Recorder::close(Channel& channel, std::string_view error) {
  // A failure may have cut short an earlier attempt.
  if (std::exchange(is_closing_, true)) block_.lines.clear();
  for (const RankTotals& totals : sites_.totals()) append_totals(block_.lines, totals);
  describe_machine(!error.empty());
  flush(channel, error);
}

void Recorder::describe_machine(bool has_failed) {
  if (worker_count_ > 0 && rank_ >= worker_count_) return;
  const std::uint64_t peak_bytes = peak_memory_bytes();
  const std::uint64_t data_bytes = peak_bytes - std::min(peak_bytes, start_bytes_);
  if (worker_count_ == 0) {
    append_memory(block_.lines, rank_, peak_bytes, data_bytes);
  } else if (rank_ == 0) {
    append_memory(block_.lines, rank_, data_bytes / size_, data_bytes / size_);
  }
  if (!measures_rates_ || has_failed) return;
  // Every core of the run does it, so that they are as loaded as they were.
  const Rates rates = measure_own_rates(data_bytes / std::max(worker_count_, 1));
  if (rank_ == 0) append_rates(block_.lines, rates);
}

void Recorder::flush(Channel& channel, std::optional<std::string_view> ending) {
  const Nanoseconds start = now();
  block_.gather(channel, step_);
  if (file_) write(ending);
  block_.clear();
  sites_.trim();
  next_order_ = 0;
  // Otherwise the others' wait for rank 0 would count in their next superstep.
  channel.exchange("the writing of the ledger", step_, {});
  flushed_ = now();
  flushing_ += flushed_ - start;
  if (compute_start_) compute_start_ = flushed_;
}

void Recorder::write(std::optional<std::string_view> ending) {
  text_.clear();
  if (!new_parameters_.empty()) append_parameters(text_, std::exchange(new_parameters_, {}));

  const std::uint64_t first_step = file_->supersteps();
  std::uint64_t step = first_step;
  for (const StepSummary& summary : block_.steps) {
    const int first = first_member_of(summary.key);
    const std::string& naming =
        first == 0 ? sites_.naming(summary.site) : block_.namings.at({first, summary.site});
    const auto members = std::ranges::equal_range(block_.work, summary.key, {}, &RankWork::key);
    append_superstep(text_, step++, naming, summary, members, size_);
    if (const auto gpu = block_.gpu.of(summary.key); !gpu.empty())
      extend_with_gpu_work(text_, summary, gpu);
  }
  write_timeline(first_step);

  text_.append(block_.lines.bytes());
  if (ending) append_end(text_, step, to_seconds(flushing_), *ending);
  file_->write(text_.bytes(), block_.steps.size());
}

void Recorder::write_timeline(std::uint64_t first_step) {
  std::vector<TimelineSpan> of_one_rank;
  for (TimelineSpan span : block_.timeline) {
    const auto summary = std::ranges::lower_bound(block_.steps, span.step, {}, &StepSummary::key);
    if (summary == block_.steps.end() || summary->key != span.step) continue;
    if (!of_one_rank.empty() && of_one_rank[0].rank != span.rank)
      append_timeline(text_, std::exchange(of_one_rank, {}));
    span.step = first_step + (summary - block_.steps.begin());
    of_one_rank.push_back(span);
  }
  if (!of_one_rank.empty()) append_timeline(text_, of_one_rank);
}

}  // namespace bsp::detail
