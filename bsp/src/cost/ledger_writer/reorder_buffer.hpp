#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include <bsp/core/function_ref.hpp>

#include "cost/ledger_writer/record_block.hpp"

namespace bsp::detail {

/// Assembles supersteps from the records that ranks send separately, and releases them in an order
/// that is consistent with every rank's own.
class ReorderBuffer {
 public:
  struct Step {
    StepSummary summary;
    std::string label_keys_json{};
    /// On release, sorted by rank.
    std::vector<RankWork> work{};
    std::vector<TimelineSpan> timeline{};
    /// The number of members whose earlier supersteps have all been released.
    int next_for_count = 0;
  };
  using Release = FunctionRef<void(const Step&, std::span<const GpuWork>)>;

  explicit ReorderBuffer(int p) : p_(p) {}

  [[nodiscard]] bool empty() const { return steps_.empty(); }
  /// Adds a block that holds the next supersteps of `rank` alone.
  void add(int rank, const RecordBlock& block);
  /// Releases each superstep that all its members have reported, once their earlier supersteps have
  /// been released.
  void release_ready(Release release);
  /// Merges `rest`, which holds every record not yet added, and releases all supersteps.
  void release_all(const RecordBlock& rest, Release release);

 private:
  void merge(const RecordBlock& block);
  void note_next(std::uint64_t key);
  void advance(int rank);
  void hand_over(Step& step, Release release);

  int p_;
  std::map<std::uint64_t, Step> steps_;
  GpuLog gpu_;
  /// For each rank, the keys of its buffered supersteps, oldest first.
  std::vector<std::deque<std::uint64_t>> keys_;
  std::deque<std::uint64_t> ready_;
};

}  // namespace bsp::detail
