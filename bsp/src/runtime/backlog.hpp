#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "runtime/record_block.hpp"

namespace bsp::detail {

/// Puts supersteps together from records that ranks hand in one by one, and releases them so that
/// every rank's are in the order in which it took them.
class Backlog {
 public:
  struct Step {
    StepSummary summary;
    std::string naming{};
    /// On release, sorted by rank.
    std::vector<RankWork> work{};
    std::vector<TimelineSpan> timeline{};
    /// The ranks whose earlier supersteps have all been released.
    int next_for_count = 0;
  };
  using Release = FunctionRef<void(const Step&, std::span<const GpuWork>)>;

  explicit Backlog(int p) : p_(p) {}

  [[nodiscard]] bool empty() const { return steps_.empty(); }
  /// `block` has the next supersteps of `rank` alone.
  void add(int rank, const RecordBlock& block);
  /// Releases what no rank has yet to add to, or to add anything before.
  void release_ready(Release release);
  /// `rest` has all that any rank has not added. Leaves the backlog empty.
  void release_all(const RecordBlock& rest, Release release);

 private:
  void merge(const RecordBlock& block);
  void note_next(std::uint64_t key);
  void advance(int rank);
  void hand_over(Step& step, Release release);

  int p_;
  std::map<std::uint64_t, Step> steps_;
  GpuLog gpu_;
  /// By rank: the keys of its supersteps here, oldest first.
  std::vector<std::deque<std::uint64_t>> keys_;
  std::deque<std::uint64_t> ready_;
};

}  // namespace bsp::detail
