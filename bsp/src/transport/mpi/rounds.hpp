#pragma once

#include <vector>

#include "transport/mpi/fabric.hpp"
#include "transport/mpi/node_map.hpp"
#include "transport/mpi/notices.hpp"
#include "transport/mpi/requests.hpp"
#include "transport/subtrees.hpp"

namespace bsp::detail {

/// The dissemination barrier among the leaders of the nodes. In round k a leader writes to the node
/// 2^k ahead: the control word, the shares so far, and the notices whose remaining distance has
/// bit k set (Bruck's routing).
class Rounds {
 public:
  Rounds(const Communicator& communicator, const NodeMap& nodes, const Limits& limits);

  /// Forgets the last exchange. Follow it by `add` for each rank of the node, then by `start`.
  void reset(const Control& control, Combiner combiner);
  void add(Bytes notices, Bytes packed_shares);
  void start();
  /// True once the last round is over.
  bool advance(Wait wait);
  void trim();

  [[nodiscard]] const Control& control() const { return control_; }
  /// The notices for the ranks of this node.
  [[nodiscard]] Bytes notices() const { return notices_.bytes(); }
  [[nodiscard]] Bytes packed_shares() const { return shares_.bytes(); }

 private:
  [[nodiscard]] int leader_at(int offset) const;
  void begin_round();
  bool end_round(Wait wait);
  void tidy_shares();

  const NodeMap& nodes_;
  int rank_count_;
  std::size_t first_bytes_;
  Requests sends_;
  Requests receives_;

  Control control_;
  Combiner combiner_;
  Buffer notices_;
  Buffer shares_;

  std::size_t round_ = 0;
  bool awaits_rest_ = false;
  std::vector<Buffer> sent_;  // one for each round, since a send may outlast its round
  Buffer received_;
  Buffer spare_;
  std::vector<Share> share_views_;
  SubtreeFolder folder_;
};

}  // namespace bsp::detail
