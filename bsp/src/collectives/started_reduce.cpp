#include <bsp/collectives/reduce.hpp>

#include "collectives/transfer.hpp"

namespace bsp::detail {
namespace {

/// A started all_reduce moves no data in chunks, since each would need all ranks to be in the
/// library. A short one shows its whole input to all ranks. A long one sends each rank its block at
/// the start, and the reduced blocks are gathered in the wait.
class StartedReduction final : public StartedCollective {
 public:
  StartedReduction(Team& team, const Operands& operands, std::shared_ptr<void> owner)
      : team_(team), operands_(operands), owner_(std::move(owner)) {
    // Shorter blocks would cost more in headers than they save.
    constexpr std::size_t least_block_bytes = 256;
    const RuntimeMemory for_runtime;
    input_.append(operands.values);
    has_blocks_ =
        takes_two_stages(team, input_.size()) && input_.size() / team.size() >= least_block_bytes;
    for (int rank = 0; has_blocks_ && rank < team.size(); ++rank) {
      const Bytes block = block_in(input_.bytes(), rank);
      if (rank != team.rank() && !block.empty()) blocks_.push_back({rank, block});
    }
  }

  [[nodiscard]] Contribution contribution() const override {
    if (has_blocks_) return {.segments = blocks_};
    return {.share = input_.bytes(), .combiner = operands_.combiner};
  }

  void finish(const ReceivedContributions& received) override {
    if (has_blocks_) return finish_blocks(received.segments);
    if (!input_.empty()) fold(received.shares, operands_.values);
    if (TrafficCounter* counter = team_.counter()) {
      counter->begin_shares(input_.size(), true);
      counter->sent_to_each(input_.size());
      counter->received_from_each(input_.size());
    }
  }

 private:
  [[nodiscard]] MutableBytes block_in(MutableBytes bytes, int rank) const {
    return block_of(bytes, operands_.type, rank, team_.size());
  }

  void fold(std::span<const Share> shares, MutableBytes into) const {
    team_.scratch().folder.fold(shares, team_.size(), operands_.combiner, into.data());
  }

  void finish_blocks(std::span<const Segment> arrived) {
    const MutableBytes own = block_in(operands_.values, team_.rank());
    std::vector<Share> parts{{team_.rank(), 1, block_in(input_.bytes(), team_.rank())}};
    for (const auto& [rank, bytes] : arrived) parts.push_back({rank, 1, bytes});
    std::ranges::sort(parts, {}, &Share::first_rank);
    if (!own.empty()) fold(parts, own);
    for (const Share& block : team_.exchange("a long collective", {.share = own}).shares)
      copy_unless_in_place(block_in(operands_.values, block.first_rank).data(), block.bytes);

    TrafficCounter* counter = team_.counter();
    for (int rank = 0; counter != nullptr && rank < team_.size(); ++rank) {
      const std::size_t both_bytes = own.size() + block_in(input_.bytes(), rank).size();
      counter->sent(rank, both_bytes);
      counter->received(rank, both_bytes);
    }
  }

  Team& team_;
  Operands operands_;
  std::shared_ptr<void> owner_;
  Buffer input_;
  bool has_blocks_ = false;
  std::vector<Segment> blocks_;
};

}  // namespace

PendingHandle start_all_reduce(World& world, const Operands& operands, std::shared_ptr<void> owner,
                               const Site& site) {
  Team& team = team_of(world);
  return team.start_collective(
      {"start_all_reduce", site, &operands.type, operands.values.size()},
      std::make_unique<StartedReduction>(team, operands, std::move(owner)));
}

}  // namespace bsp::detail
