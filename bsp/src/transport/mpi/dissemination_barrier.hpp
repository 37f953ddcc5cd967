#pragma once

#include <vector>

#include "transport/mpi/envelopes.hpp"
#include "transport/mpi/mpi_transport.hpp"
#include "transport/mpi/wrappers/mpi_requests.hpp"
#include "transport/mpi/wrappers/node_map.hpp"
#include "transport/reduction_tree.hpp"

namespace bsp::detail {

/// The dissemination barrier among the node leaders, which also carries data. In round k a leader
/// sends one message to the node 2^k ahead and receives one from the node 2^k behind. The message
/// holds the control word, the shares gathered so far, and the envelopes whose remaining distance
/// to their target node has bit k set (Bruck's algorithm). A message longer than
/// `Limits::round_bytes` is sent in two parts, the first of which gives the total length.
class DisseminationBarrier {
 public:
  DisseminationBarrier(const Communicator& communicator, const NodeMap& nodes,
                       const Limits& limits);

  /// Begins a new exchange. Call `add` for each rank of the node next, and then `start`.
  void reset(const Control& control, Combiner combiner);
  void add(Bytes envelopes, Bytes packed_shares);
  void start();
  /// Makes progress, and returns true once the last round is complete.
  bool advance(Wait wait);
  void trim();

  [[nodiscard]] const Control& control() const { return control_; }
  /// The envelopes addressed to the ranks of this node, once `advance` has returned true.
  [[nodiscard]] Bytes envelopes() const { return envelopes_.bytes(); }
  [[nodiscard]] Bytes packed_shares() const { return shares_.bytes(); }

 private:
  [[nodiscard]] int leader_at(int offset) const;
  void begin_round();
  bool end_round(Wait wait);
  /// Drops the shares that are duplicates, and reduces sibling subtrees where possible.
  void tidy_shares();

  const NodeMap& nodes_;
  int rank_count_;
  std::size_t first_bytes_;
  MpiRequests sends_;
  MpiRequests receives_;

  Control control_;
  Combiner combiner_;
  Buffer envelopes_;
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
