#pragma once

#include <list>
#include <map>
#include <tuple>

#include <bsp/core/function_ref.hpp>

#include "trace/assembler/message_steps.hpp"

namespace bsp::detail::trace {

/// Finds the supersteps of a run by going through all ranks' rounds side by side.
///
/// A message is delivered once its sender's round has the send, and its receiver's the receive, as
/// if no send were buffered. That keeps the ranks of an exchange in step, and lets a pipeline fill
/// stage by stage. Only where no rank could go on like that are sends let go ahead of their
/// receives.
class Replay {
 public:
  /// The references must outlive this.
  Replay(std::vector<RankProgram>& ranks, const Names& names, const Groups& groups);

  /// Passes each superstep to `write`, every rank's in the order in which it took them.
  void run(FunctionRef<void(const Step&)> write);

 private:
  /// The sender, the receiver and the key.
  using ChannelKey = std::tuple<int, int, std::uint64_t>;
  struct Channel {
    /// The places of either sends or receives that lack their match, the oldest first.
    std::list<std::size_t> waiting;
    bool are_sends = false;
    /// The messages that went ahead of their receives.
    std::uint64_t early_count = 0;
  };

  /// The group, and the number among its collectives.
  using CollectiveKey = std::pair<std::uint64_t, std::uint64_t>;
  struct Collective {
    std::vector<int> arrived;
    /// Set once it has been written without all its members: how many are still to come.
    std::size_t late_count = 0;
  };

  /// Reads the rank's next rounds, up to one that needs another rank.
  void advance(int rank);
  void offer_message(int rank, std::size_t place);
  void offer_collective(int rank);
  [[nodiscard]] std::vector<Step> execute_collective(const CollectiveKey& key);
  /// Gets the replay going again. Returns false at the end of the traces.
  [[nodiscard]] bool release();

  std::vector<RankProgram>& ranks_;
  const Groups& groups_;
  MessageSteps message_steps_;
  std::map<ChannelKey, Channel> channels_;
  std::map<CollectiveKey, Collective> collectives_;
  std::vector<Match> ready_matches_;
  std::vector<CollectiveKey> ready_collectives_;
};

}  // namespace bsp::detail::trace
