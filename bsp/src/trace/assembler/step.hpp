#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cost/ledger_writer/gpu_log.hpp"
#include "trace/assembler/names.hpp"

namespace bsp::detail::trace {

struct Work {
  Nanoseconds compute = 0;
  double flops = 0;
  double memory_bytes = 0;
  /// The part of `compute` spent waiting for a GPU.
  Nanoseconds gpu_wait = 0;
  std::vector<GpuOperation> gpu_operations{};

  Work& operator+=(const Work& other) {
    compute += other.compute;
    flops += other.flops;
    memory_bytes += other.memory_bytes;
    gpu_wait += other.gpu_wait;
    for (const GpuOperation& operation : other.gpu_operations)
      add_operation(gpu_operations, operation);
    return *this;
  }
};

/// So many messages to or from one rank, and all their bytes.
struct Messages {
  int peer;
  std::uint64_t count;
  std::uint64_t bytes;
};

/// One rank's part in a superstep.
struct Member {
  int rank = 0;
  Work work{};
  /// The compute during which its data was under way.
  Nanoseconds overlap = 0;
  Nanoseconds in_mpi = 0;
  bool is_tested = false;
  /// Whether it posted its receives only after its sends were complete.
  bool is_serial = false;
  std::vector<Messages> sent{};
  std::vector<Messages> received{};
  /// The bytes to and from every other member.
  std::uint64_t bytes_to_each = 0;
  std::uint64_t bytes_from_each = 0;
  /// Set if the bytes above are a short value that a collective shares: the size of its own.
  std::optional<std::uint64_t> shared_bytes = std::nullopt;
  /// Set where bsp's runtime has done the counting.
  std::optional<Counts> counts = std::nullopt;
  /// In a step among neighbours, the ranks that it waited for, in rising order.
  std::vector<int> awaited{};
};

/// A superstep that has been found in the traces.
struct Step {
  Names::Id name = 0;
  /// The collective, unless the name has one.
  std::string collective{};
  /// In order of rank.
  std::vector<Member> members{};
  /// As in Superstep.
  std::vector<int> awaited{};
  std::vector<int> waiting{};
  Method method = Method::messages;
  bool are_shares_reduced = false;
  bool is_among_neighbours = false;
  bool is_started = false;
  /// Whether it is MPI_Finalize, in which the ranks' waits are not timed.
  bool is_last = false;
  Pipelining pipelining = Pipelining::none;

  /// `rank` must be a member.
  [[nodiscard]] Member& member(int rank) {
    return *std::ranges::lower_bound(members, rank, {}, &Member::rank);
  }
  /// Does nothing unless both are members.
  void add_messages(int from, int to, std::uint64_t count, std::uint64_t bytes) {
    if (from == to || !std::ranges::binary_search(members, from, {}, &Member::rank) ||
        !std::ranges::binary_search(members, to, {}, &Member::rank))
      return;
    member(from).sent.push_back({to, count, bytes});
    member(to).received.push_back({from, count, bytes});
  }
};

}  // namespace bsp::detail::trace
