#pragma once

#include <string>

#include <bsp/cost/curve.hpp>

// What the refined model knows of a machine. Times are seconds, and sizes bytes.

namespace bsp {

/// The speed of one core, as it was measured.
struct Rates {
  std::string processor{};
  double r = 0;
  /// Bytes per second, by the bytes of the working set.
  Curve bandwidth{};
};

struct Node {
  /// The ranks that a node had when the loaded rates, and the machine's r, were measured.
  int ranks = 1;
  /// 0 if it is not known.
  double memory_bytes = 0;
  /// Of one rank, by the size of its working set, while all ranks of the node are busy.
  Curve bandwidth{};
  /// The same two rates on an idle node. 0 and empty if they are not known.
  double r_alone = 0;
  Curve bandwidth_alone{};
  /// How much longer than the mean the slowest core takes over the same work, as a fraction.
  double unevenness = 0;
  /// For each byte of memory that is used for the first time.
  double first_touch = 0;
  /// The time of a call of `put`, and for each byte of it, which a timed ledger has in its compute.
  double put_call = 0;
  double put_byte = 0;
  /// How far the rates strayed while they were measured, as a fraction.
  double spread = 0;
};

/// The way between the ranks of one node, or between nodes.
struct Link {
  /// An empty superstep, by the number of ranks, or of nodes.
  Curve l{};
  /// What it takes longer in caches that compute has emptied, by the seconds of that compute.
  Curve cold{};
  /// What a superstep takes longer if every rank sends one message, by its size.
  Curve message{};
  /// The same for each further partner. If empty, as much as for the first.
  Curve further{};
  /// For an unbuffered message, beyond its second barrier. If empty, as for any message.
  Curve direct{};
  /// For each request beyond its bytes.
  double put_request = 0;
  double get_request = 0;
  /// A lone sender's time over that when all send.
  double one_way = 1;
  /// The part of the barrier's later rounds during which messages travel for free.
  double overlap = 0;
  /// Bytes per second that all ranks of a node can send together. 0: what one rank reaches.
  double node_bandwidth = 0;
  double spread = 0;
};

}  // namespace bsp
