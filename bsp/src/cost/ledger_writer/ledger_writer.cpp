#include "cost/ledger_writer/ledger_writer.hpp"

#include <cerrno>
#include <utility>

#include "cost/ledger_writer/ledger_lines.hpp"

namespace bsp::detail {

LedgerWriter::LedgerWriter(std::shared_ptr<LedgerFile> file, int p, int node_count,
                           int worker_count)
    : p_(p), file_(std::move(file)), reorder_buffer_(p_) {
  if (file_->is_started()) return;
  append_header(text_, {p_, node_count, worker_count, program_invocation_short_name});
  write(std::nullopt);
}

void LedgerWriter::set_parameter(std::string_view name, double value) {
  const std::scoped_lock lock(mutex_);
  new_parameters_[std::string(name)] = value;
}

void LedgerWriter::take(int rank, const RecordBlock& block) {
  const std::scoped_lock lock(mutex_);
  reorder_buffer_.add(rank, block);
  finished_lines_.append(block.lines.bytes());
}

void LedgerWriter::write_ready() {
  const std::scoped_lock lock(mutex_);
  add_parameters();
  reorder_buffer_.release_ready([&](const auto& step, auto gpu) { add_released(step, gpu); });
  write(std::nullopt);
}

void LedgerWriter::write_all(const RecordBlock& rest, std::optional<Ending> ending) {
  const std::scoped_lock lock(mutex_);
  add_parameters();
  if (reorder_buffer_.empty()) {
    add_block(rest);
  } else {
    reorder_buffer_.release_all(rest, [&](const auto& step, auto gpu) { add_released(step, gpu); });
  }
  finished_lines_.append(rest.lines.bytes());
  write(ending);
}

void LedgerWriter::add_parameters() {
  if (!new_parameters_.empty()) append_parameters(text_, std::exchange(new_parameters_, {}));
}

void LedgerWriter::add_step(const StepSummary& summary, std::string_view label_keys_json,
                            std::span<const RankWork> work, std::span<const GpuWork> gpu) {
  append_superstep(text_, next_number(), label_keys_json, summary, work, p_);
  if (!gpu.empty()) extend_with_gpu_work(text_, summary, gpu);
  ++step_count_;
}

void LedgerWriter::add_released(const ReorderBuffer::Step& step, std::span<const GpuWork> gpu) {
  if (!step.summary.is_whole()) return;
  for (const TimelineSpan& span : step.timeline) timeline_.emplace_back(span).step = next_number();
  add_step(step.summary, step.label_keys_json, step.work, gpu);
}

void LedgerWriter::add_block(const RecordBlock& block) {
  std::vector<std::uint64_t> keys;
  keys.reserve(block.steps.size());
  const std::uint64_t first_number = next_number();
  for (const StepSummary& summary : block.steps) {
    if (!summary.is_whole()) continue;
    keys.push_back(summary.key);
    add_step(summary, block.label_keys_of(summary),
             std::ranges::equal_range(block.work, summary.key, {}, &RankWork::key),
             block.gpu.of(summary.key));
  }
  for (const TimelineSpan& span : block.timeline) {
    const auto key = std::ranges::lower_bound(keys, span.step);
    if (key != keys.end() && *key == span.step)
      timeline_.emplace_back(span).step = first_number + (key - keys.begin());
  }
}

void LedgerWriter::add_timeline() {
  std::ranges::sort(timeline_, {},
                    [](const TimelineSpan& span) { return std::pair(span.rank, span.step); });
  for (std::span<const TimelineSpan> rest = timeline_; !rest.empty();) {
    const auto of_one_rank = std::ranges::equal_range(rest, rest[0].rank, {}, &TimelineSpan::rank);
    append_timeline(text_, of_one_rank);
    rest = rest.subspan(of_one_rank.size());
  }
  timeline_.clear();
}

void LedgerWriter::write(std::optional<Ending> ending) {
  add_timeline();
  text_.append(finished_lines_.bytes());
  if (ending) append_end(text_, next_number(), ending->recording_seconds, ending->error);
  file_->write(text_.bytes(), std::exchange(step_count_, 0));
  text_.clear();
  finished_lines_.clear();
}

}  // namespace bsp::detail
