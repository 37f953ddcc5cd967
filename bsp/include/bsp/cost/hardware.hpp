#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/curve.hpp>

/// \file
/// The parts of a Machine that the refined model uses. Times are in seconds and sizes in bytes.
/// docs/formats.md gives their keys in a machine file.

namespace bsp {

/// The measured speed of one core.
struct Rates {
  /// The processor's model name.
  std::string processor{};
  /// Flop/s.
  double r = 0;
  /// Memory bandwidth in bytes per second, by the size of the working set.
  Curve bandwidth{};
};

/// The cores and memory of one node.
///
///     bsp::Machine machine = bsp::Machine::find("infiniband-200g");
///     bsp::Node& node = machine.node.value();
///     node.memory_bytes = 512e9;
struct Node {
  /// The ranks per node at which `bandwidth` and `Machine::r` were measured.
  int ranks = 1;
  /// The node's physical memory, or 0 if it is not known.
  double memory_bytes = 0;
  /// Bytes per second of one rank, by its working set, while all ranks of the node are busy.
  Curve bandwidth{};
  /// Flop/s of one rank on an otherwise idle node. 0 if it is not known.
  double r_alone = 0;
  /// As `bandwidth`, on an otherwise idle node. Empty if it is not known.
  Curve bandwidth_alone{};
  /// How much longer than the mean the slowest core takes over the same work, as a fraction.
  double unevenness = 0;
  /// The page-fault time for each byte of memory that is used for the first time.
  double first_touch = 0;
  /// The time of a call of `put`. A timed ledger includes it in its compute times.
  double put_call = 0;
  /// The time for each byte that `put` copies. A timed ledger includes that too.
  double put_byte = 0;
  /// The relative variation of the measured rates. It widens a prediction's interval.
  double spread = 0;
  /// The number of its GPUs. 0 if it is not known.
  int gpus = 0;
  /// The name of the bundled card that they are. Empty if it is not known.
  std::string gpu{};
};

/// The measured time of a barrier, or of an all-reduce of a few words, across several nodes.
struct CollectiveTime {
  /// The nodes that took part, at least 2.
  int nodes = 2;
  /// The ranks on each of them.
  int ranks_per_node = 1;
  /// The time of one call, above 0.
  double seconds = 0;
};

/// The communication costs among the ranks of one node, or between nodes.
///
///     const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
///     const bsp::Link& network = machine.between.value();
///     const double seconds_for_4_kib = network.message.cost_at(4096);
struct Link {
  /// The time of an empty superstep, by the number of ranks (inside a node) or of nodes.
  Curve l{};
  /// The extra time of a barrier after compute has evicted the caches, by the duration of that
  /// compute.
  Curve cold{};
  /// The extra time of a superstep in which every rank sends one message, by the message's size.
  Curve message{};
  /// The extra time for each partner after the first, by message size. If empty, `message` is used.
  Curve further{};
  /// The time of an unbuffered message, by size, without the second barrier that it needs. If
  /// empty, such messages cost the same as buffered ones.
  Curve direct{};
  /// The overhead of each put request, in addition to the time for its bytes.
  double put_request = 0;
  /// The overhead of each get request, in addition to the time for its bytes.
  double get_request = 0;
  /// The message time when one rank sends, divided by the time when all ranks send.
  double one_way = 1;
  /// The fraction of the barrier's rounds after the first that overlaps with message transfer.
  double overlap = 0;
  /// The bytes per second that all ranks of a node can send together. If 0, the bandwidth that one
  /// rank reaches is used.
  double node_bandwidth = 0;
  /// The relative variation of the measured times. It widens a prediction's interval.
  double spread = 0;
  /// Between nodes only: measured barriers, which correct what `l` gives at any number of nodes.
  /// The list is sorted by ranks per node and then by nodes, and has no such pair twice.
  std::vector<CollectiveTime> barriers{};
  /// Between nodes only: measured all-reduces of a few words, used and sorted as `barriers` are.
  std::vector<CollectiveTime> all_reduces{};
  /// The extra time of a superstep whose `World::split` makes the rows of a square grid into
  /// groups, at the last point of `l`. It grows as `l` does. If 0, it is taken as four barriers.
  double split = 0;
  /// Between nodes only: the fraction of a long transfer's time that compute with calls of
  /// `Pending::test` can hide. If empty, 0.7 is assumed, with a warning.
  std::optional<double> background = std::nullopt;
  /// Between nodes only: the seconds of transfer that a link whose rate is limited by a token
  /// bucket saves up while it is idle.
  double burst = 0;
  /// Between nodes only: as `message`, between the memories of two GPUs through a CUDA-aware MPI.
  /// It includes what their latency exceeds that of hosts by. Empty if it is not known.
  Curve device_message{};
};

}  // namespace bsp
