#include "cost/ledger_writer/reorder_buffer.hpp"

namespace bsp::detail {

void ReorderBuffer::merge(const RecordBlock& block) {
  for (const StepSummary& summary : block.steps) {
    const auto [place, is_new] = steps_.try_emplace(summary.key, Step{summary});
    if (!is_new) place->second.summary.merge(summary);
    if (summary.site != StepSummary::no_site)
      place->second.label_keys_json = block.label_keys_of(summary);
  }
  for (const RankWork& work : block.work) steps_.at(work.key).work.push_back(work);
  for (const TimelineSpan& span : block.timeline) steps_.at(span.step).timeline.push_back(span);
  gpu_.merge(block.gpu);
}

void ReorderBuffer::add(int rank, const RecordBlock& block) {
  merge(block);
  keys_.resize(p_);
  for (const StepSummary& summary : block.steps) {
    if (keys_[rank].empty()) note_next(summary.key);
    keys_[rank].push_back(summary.key);
  }
}

void ReorderBuffer::note_next(std::uint64_t key) {
  Step& step = steps_.at(key);
  if (++step.next_for_count == step.summary.member_count) ready_.push_back(key);
}

void ReorderBuffer::advance(int rank) {
  keys_[rank].pop_front();
  if (!keys_[rank].empty()) note_next(keys_[rank].front());
}

void ReorderBuffer::hand_over(Step& step, Release release) {
  std::ranges::sort(step.work, {}, &RankWork::rank);
  release(step, gpu_.of(step.summary.key));
  gpu_.erase(step.summary.key);
}

void ReorderBuffer::release_ready(Release release) {
  for (; !ready_.empty(); ready_.pop_front()) {
    const auto entry = steps_.extract(ready_.front());
    Step& step = entry.mapped();
    hand_over(step, release);
    // Only a superstep of all ranks has no list of its members.
    if (step.work.empty()) {
      for (int rank = 0; rank < p_; ++rank) advance(rank);
    }
    for (const RankWork& member : step.work) advance(static_cast<int>(member.rank));
  }
}

void ReorderBuffer::release_all(const RecordBlock& rest, Release release) {
  merge(rest);
  for (auto& [key, step] : steps_) hand_over(step, release);
  steps_.clear();
  keys_.clear();
  ready_.clear();
}

}  // namespace bsp::detail
