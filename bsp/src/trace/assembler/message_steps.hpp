#pragma once

#include <optional>
#include <span>

#include "trace/assembler/rank_program.hpp"

namespace bsp::detail::trace {

/// A send and its receive, by their places in the rounds of the two ranks. A flush has `to` equal
/// to `from`.
struct Match {
  int from;
  int to;
  std::size_t send;
  /// Empty if the receiver has yet to come to it.
  std::optional<std::size_t> receive;
};

/// Makes supersteps among neighbours of the messages that can be delivered at one time: those whose
/// sender and receiver are both in the right round (see RankProgram). A halo with 26 neighbours is
/// thus one superstep, six shifts are six, and a pipeline of p stages and k blocks is p + k - 2.
class MessageSteps {
 public:
  /// The references must outlive this.
  MessageSteps(std::vector<RankProgram>& ranks, const Names& names);

  /// Takes some of the `matches`, at least one, and marks their operations as done. Ranks that
  /// trade with each other, directly or through others, get one superstep, and so do all such sets
  /// of one name.
  [[nodiscard]] std::vector<Step> take(std::vector<Match>& matches);
  /// Says that these ranks have met in a collective.
  void note_collective(const Step& step);

 private:
  /// Matches that are connected through their ranks.
  struct Component {
    std::vector<Match> matches;
    /// The operations of its ranks' rounds that are not among them.
    std::ptrdiff_t left_over = 0;
  };

  [[nodiscard]] std::vector<Component> components_of(std::span<const Match> matches);
  /// A superstep is named after the call site that completes most of its receives.
  [[nodiscard]] Names::Id name_of(std::span<const Match> matches) const;
  [[nodiscard]] Step execute(Names::Id name, std::span<const Match> matches);
  /// Moves the members' depths on, and returns whether the deepest has stayed.
  [[nodiscard]] bool is_pipelined(const Step& step);

  std::vector<RankProgram>& ranks_;
  const Names& names_;
  /// For each rank: the length of the longest chain of messages that has led to it.
  std::vector<std::uint64_t> depths_;
  /// A forest over the ranks, in which each is a root between calls.
  std::vector<int> parents_;
  int times_held_back_ = 0;
};

}  // namespace bsp::detail::trace
