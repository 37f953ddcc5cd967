#include "runtime/recorder.hpp"

#include <bit>
#include <utility>

#include "core/system.hpp"
#include "cost/ledger_lines.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t block_steps = 1024;
constexpr Nanoseconds flush_interval = 1'000'000'000;

constexpr int timeline_ranks = 64;
constexpr std::uint64_t timeline_first_steps = 128;
constexpr std::uint64_t timeline_window_steps = 16;

}  // namespace

Recorder::Recorder(const Transport& transport, std::shared_ptr<LedgerFile> file)
    : rank_(transport.rank()),
      is_on_timeline_(rank_ % ((transport.size() + timeline_ranks - 1) / timeline_ranks) == 0),
      file_(std::move(file)),
      sites_(rank_) {
  if (file_ && !file_->is_started()) {
    append_header(text_, transport.size(), transport.node_count());
    file_->write(text_.bytes(), 0);
  }
}

void Recorder::set_parameter(std::string_view name, double value) {
  if (file_) new_parameters_[std::string(name)] = value;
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
                      const Stamps& stamps) {
  const Nanoseconds start = compute_start_.value_or(stamps.entered);
  if (compute_start_) compute_start_ = stamps.left;
  const Durations durations{.compute = stamps.entered - start,
                            .send = stamps.posted - stamps.entered,
                            .barrier = stamps.met - stamps.posted,
                            .receive = stamps.left - stamps.met};
  const Counts counts = flow.count();
  const std::uint32_t number = sites_.find(site, phase_, collective);

  if (is_sampled()) {
    block_.timeline.push_back({rank_, block_.steps.size(), to_seconds(start - opened_),
                               to_seconds(durations.compute), to_seconds(durations.send),
                               to_seconds(durations.barrier), to_seconds(durations.receive)});
  }
  block_.steps.emplace_back(rank_, number, flops_, bytes_, counts, durations);
  sites_.add(number, flops_, bytes_, counts, durations, flow);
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
  return block_.steps.size() + 1 >= block_steps || time - flushed_ >= flush_interval;
}

void Recorder::flush(Channel& channel) {
  flush(channel, std::nullopt);
}

void Recorder::close(Channel& channel, std::string_view error) {
  block_.lines.clear();
  for (const RankTotals& totals : sites_.totals()) append_totals(block_.lines, totals);
  append_memory(block_.lines, rank_, peak_memory_bytes());
  flush(channel, error);
}

void Recorder::flush(Channel& channel, std::optional<std::string_view> ending) {
  const Nanoseconds start = now();
  block_.gather(channel, step_);
  if (file_) write(ending);
  block_.clear();
  sites_.trim();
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
    append_superstep(text_, step++, sites_.naming(summary.site), summary);
  }

  for (TimelineSpan& span : block_.timeline) span.step += first_step;
  for (auto begin = block_.timeline.begin(); begin != block_.timeline.end();) {
    const auto end = std::find_if(begin, block_.timeline.end(), [&](const TimelineSpan& span) {
      return span.rank != begin->rank;
    });
    append_timeline(text_, {begin, end});
    begin = end;
  }

  text_.append(block_.lines.bytes());
  if (ending) append_end(text_, step, to_seconds(flushing_), *ending);
  file_->write(text_.bytes(), block_.steps.size());
}

}  // namespace bsp::detail
