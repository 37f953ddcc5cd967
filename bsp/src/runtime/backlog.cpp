#include "runtime/backlog.hpp"

namespace bsp::detail {

void Backlog::merge(const RecordBlock& block) {
  for (const StepSummary& summary : block.steps) {
    const auto [place, is_new] = steps_.try_emplace(summary.key, Step{summary});
    if (!is_new) place->second.summary.merge(summary);
    if (summary.site != StepSummary::no_site) place->second.naming = block.naming_of(summary);
  }
  for (const RankWork& work : block.work) steps_.at(work.key).work.push_back(work);
  for (const TimelineSpan& span : block.timeline) steps_.at(span.step).timeline.push_back(span);
  gpu_.merge(block.gpu);
}

void Backlog::add(int rank, const RecordBlock& block) {
  merge(block);
  keys_.resize(p_);
  for (const StepSummary& summary : block.steps) {
    if (keys_[rank].empty()) note_next(summary.key);
    keys_[rank].push_back(summary.key);
  }
}

void Backlog::note_next(std::uint64_t key) {
  Step& step = steps_.at(key);
  if (++step.next_for_count == step.summary.member_count) ready_.push_back(key);
}

void Backlog::advance(int rank) {
  keys_[rank].pop_front();
  if (!keys_[rank].empty()) note_next(keys_[rank].front());
}

void Backlog::hand_over(Step& step, Release release) {
  std::ranges::sort(step.work, {}, &RankWork::rank);
  release(step, gpu_.of(step.summary.key));
  gpu_.erase(step.summary.key);
}

void Backlog::release_ready(Release release) {
  for (; !ready_.empty(); ready_.pop_front()) {
    const auto entry = steps_.extract(ready_.front());
    Step& step = entry.mapped();
    hand_over(step, release);
    // Only a superstep of all ranks goes without a list of them.
    if (step.work.empty()) {
      for (int rank = 0; rank < p_; ++rank) advance(rank);
    }
    for (const RankWork& member : step.work) advance(static_cast<int>(member.rank));
  }
}

void Backlog::release_all(const RecordBlock& rest, Release release) {
  merge(rest);
  for (auto& [key, step] : steps_) hand_over(step, release);
  steps_.clear();
  keys_.clear();
  ready_.clear();
}

}  // namespace bsp::detail
