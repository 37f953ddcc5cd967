#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/function_ref.hpp>
#include <bsp/cost/gpu_work.hpp>
#include <bsp/cost/hardware.hpp>

namespace bsp {

/// The maximum and the mean over the ranks of a time, in seconds.
struct Spread {
  /// That of the rank that took longest.
  double largest = 0;
  /// The arithmetic mean.
  double mean = 0;

  /// The mean without the slowest rank, given that `mean` is over `ranks` ranks.
  [[nodiscard]] double mean_of_others(double ranks) const {
    return ranks > 1 ? std::clamp(((ranks * mean) - largest) / (ranks - 1), 0.0, largest) : largest;
  }
};

/// The distribution of a time over the ranks, in statistics that are robust to a few outliers.
struct LogSpread {
  /// In seconds.
  double geometric_mean = 0;
  /// The standard deviation of the natural logarithms.
  double deviation = 0;
};

/// The measured times of a superstep, in seconds. `seconds` is `l` plus the means of `compute`,
/// `wait` and `transfer`.
///
/// Posting at most 64 bytes counts as part of the barrier, and writing as few to a container as
/// part of the next compute. Of a superstep's time in MPI calls, the least that any receiving rank
/// spent is `l`, or `transfer` above 4 KiB.
struct Timing {
  /// From the end of the superstep before to the end of this one, as a mean over the ranks.
  double seconds = 0;
  /// The time before the sync, including the calls of `put`, `get` and `send`.
  ///
  /// A process with a core of its own is timed by the wall clock. In one process, and on a node
  /// with more ranks than cores, compute is the thread's CPU time, plus the time for which it
  /// sleeps or waits for a file or for its own threads. So other programs on the machine change it
  /// only through the caches and the memory that they share.
  ///
  /// Compute of under 0.2 ms is always by the wall clock, since the CPU clock takes a system call
  /// and a preemption is mostly longer. Telling a sleep from a preemption takes
  /// `/proc/thread-self/schedstat`. Without it, compute that includes a sleep is by the wall clock,
  /// and so is all compute on a system whose CPU clock only counts ticks.
  Spread compute;
  /// The time in the barrier beyond `l`.
  Spread wait;
  /// The time spent moving data in the sync, before and after the barrier.
  Spread transfer;
  /// The barrier's own time: the shortest that any rank spent in it.
  double l = 0;
  /// The distribution of `compute`. Recorded only for more than two ranks.
  std::optional<LogSpread> typical_compute = std::nullopt;
  /// Where ranks share cores: the time for which other threads held a computing rank's core. It
  /// counts in `wait`, and not in `compute`.
  Spread preempted{};
  /// The time of a host application's own code since the superstep before. It is not in `seconds`,
  /// but the wait for the latest rank is.
  Spread between_blocks{};

  /// The measured counterpart of `g * h + l`.
  [[nodiscard]] double communication_seconds() const { return transfer.largest + l; }
};

/// The protocol that carried a superstep's messages. A superstep that uses several is recorded with
/// the last in this order.
enum class Method : std::uint8_t {
  /// The parts of a collective.
  parts,
  /// Buffered puts and sends.
  requests,
  /// Buffered requests that include gets.
  gets,
  /// Long unbuffered calls, and long streams of messages.
  direct,
  /// A program's own MPI calls.
  messages
};

/// Whether a superstep's messages follow others through a pipeline that is full, so that their
/// latency is hidden.
enum class Pipelining : std::uint8_t {
  /// They do not, and pay their latency.
  none,
  /// They do, and a rank sends and receives at the same time.
  concurrent,
  /// They do, but a rank posts its receives only once its sends are complete.
  serial
};

/// Point-to-point traffic, without the values that a collective sends to all ranks.
struct Addressed {
  /// The most words that a rank sent or received.
  double h = 0;
  /// The words sent by all ranks together.
  double volume = 0;
  /// The most ranks that a rank sent to, or received from.
  double partners = 0;
};

/// The short values that a collective sends to all ranks. They are piggybacked on the barrier's
/// messages, so h overstates their cost.
struct Shares {
  /// The size of the largest value.
  double bytes = 0;
  /// The number of ranks that contributed a value.
  double count = 0;
  /// Whether the values are combined on the way, as in a reduction.
  bool are_reduced = false;
  /// The rest of the superstep's traffic.
  Addressed rest;
};

/// The compute between the start of an exchange and its wait. It is more than the superstep's own
/// if another exchange ended meanwhile.
struct Overlap {
  /// The flops between the last rank's start and the last rank's wait.
  double w = 0;
  /// The compute time between the last rank's start and the last rank's wait.
  double compute_seconds = 0;
  /// The flops between each rank's start and its wait; see `Superstep::rank_at`. Empty if not
  /// recorded.
  std::vector<double> w_by_rank{};
  /// As `w_by_rank`, for the compute time.
  std::vector<double> compute_seconds_by_rank{};
  /// Whether the program called `Pending::test` meanwhile.
  bool is_tested = false;
};

/// One superstep line of a ledger. docs/formats.md gives its keys in the file. A word is 8 bytes.
///
/// Traffic is payload only, rounded up to whole words for each rank. The owner of the data sends
/// what a get reads, and what a rank sends to itself is not counted. A collective is counted as its
/// documented cost, whatever the transport does. Every rank's supersteps stand in the order in
/// which it took them. A started exchange is one line, at its wait.
struct Superstep {
  /// The superstep's number.
  std::uint64_t step = 0;
  /// How many equal supersteps the line stands for. All other figures are for one of them.
  std::uint64_t count = 1;
  /// The label given to the sync, or else its source line; "end" for the end of a block.
  std::string label;
  /// The file and line of the sync, on rank 0.
  std::string source;
  /// The open `World::phase` scopes, joined by '/'.
  std::string phase;
  /// The collective that ended the superstep, if any.
  std::string collective;
  /// The ranks that synced. Empty if all did.
  std::vector<int> group;
  /// The most flops that a rank declared.
  double w = 0;
  /// The flops of each rank that synced (see `rank_at`). They are recorded for a superstep of a
  /// group or among neighbours, and for the next one of all ranks. Otherwise empty.
  std::vector<double> w_by_rank;
  /// As `w_by_rank`, for the compute time.
  std::vector<double> compute_seconds_by_rank;
  /// The mean of the declared flops over the ranks that synced.
  double w_mean = 0;
  /// The most memory traffic that a rank declared, or under `bsp record` was seen to have.
  double bytes = 0;
  /// The most words that a rank sent or received.
  double h = 0;
  /// The words sent by all ranks together.
  double volume = 0;
  /// The most requests that a rank issued: one for a put, get or send, and one for each index of an
  /// indexed call. With `Method::messages`, the most messages that it sent or received.
  double requests = 0;
  /// The most ranks that a rank sent to, or received from.
  double partners = 0;
  /// Empty if the line has no times.
  std::optional<Timing> timing;
  /// The rank with the largest compute time.
  int slowest_rank = 0;
  /// How the traffic went, apart from any `shares`.
  Method method = Method::requests;
  /// Present if a short collective sent values to all ranks.
  std::optional<Shares> shares = std::nullopt;
  /// One entry for each set of ranks that issued the same GPU operations.
  std::vector<GpuWork> gpu{};
  /// The ranks' compute time without their waits for the GPU. Present only with GPU work.
  std::optional<Spread> host_compute = std::nullopt;
  /// The rank with the largest `Timing::between_blocks`.
  int latest_host_rank = 0;
  /// The most words of a collective that a rank copied to itself. They are not in `h`.
  double kept = 0;
  /// Whether each rank waited for its neighbours only. `RankTotals::neighbours` says who they are.
  bool is_among_neighbours = false;
  /// Set if the exchange was started, and waited for later.
  std::optional<Overlap> overlap = std::nullopt;
  /// Whether the messages followed others through a full pipeline.
  Pipelining pipelining = Pipelining::none;
  /// Among neighbours: the ranks that waited for others than their `RankTotals::neighbours`, and
  /// for which.
  std::map<int, std::vector<int>> other_neighbours{};
  /// In a collective whose data goes one way: the only ranks that are waited for. Empty if all are.
  std::vector<int> awaited{};
  /// In such a collective: the only ranks that wait. Empty if all do.
  std::vector<int> waiting{};

  /// The rank that index `place` of `w_by_rank` or `compute_seconds_by_rank` refers to.
  [[nodiscard]] int rank_at(std::size_t place) const {
    return group.empty() ? static_cast<int>(place) : group[place];
  }
  /// The fraction of the p ranks that synced.
  [[nodiscard]] double rank_fraction(int p) const {
    return group.empty() ? 1 : static_cast<double>(group.size()) / p;
  }
};

/// The messages of one size class from one rank to another, or to a range of ranks. A message is
/// all the payload from one rank to another in one superstep, or one message of MPI's.
///
/// A superstep's messages to more than 16 ranks are recorded as ranges if they make at most 16 of
/// those, as in a scan or a row of a grid. If they do not, and there are more than 64, they are
/// summed over the ranks at a distance of 1 to 3, 4 to 15 and so on: the amounts are then exact,
/// and their targets are not.
struct Traffic {
  /// A value of `to`: every other rank receives these messages.
  static constexpr int each_other_rank = -1;

  /// The receiving rank, the first of a range, or `each_other_rank`.
  int to = 0;
  /// Class k holds messages of more than 2^(k-1) and at most 2^k bytes.
  int size_class = 0;
  /// The number of messages, to the whole range.
  double messages = 0;
  /// The payload of those messages together.
  double bytes = 0;
  /// The number of ranks in the range. They share the messages and the bytes evenly.
  int target_count = 1;
  /// The distance between successive ranks of the range.
  int stride = 1;

  /// The part of this traffic that goes to the target with index `place` in the range.
  [[nodiscard]] Traffic to_one(int place) const {
    return {to + (place * stride), size_class, messages / target_count, bytes / target_count};
  }
};

/// One rank's sums over all supersteps of one phase, label and source line. A rank keeps these for
/// 4,096 labels, and sums those of further labels under "(other)".
struct RankTotals {
  /// The rank whose sums these are, from 0 to p - 1.
  int rank = 0;
  /// As `Superstep::label`.
  std::string label;
  /// The file and line of the sync.
  std::string source;
  /// As `Superstep::phase`.
  std::string phase;
  /// The number of supersteps.
  std::uint64_t count = 0;
  /// The declared work.
  double flops = 0;
  /// The declared memory traffic.
  double bytes = 0;
  /// The payload sent to other ranks.
  double sent_bytes = 0;
  /// The payload received from other ranks.
  double received_bytes = 0;
  /// Counted as for `Superstep::requests`.
  double requests = 0;
  /// The time before the syncs; see `Timing::compute`.
  double compute_seconds = 0;
  /// The time in the barriers, with the wait for other ranks.
  double barrier_seconds = 0;
  /// The time spent moving data, before and after the barriers.
  double transfer_seconds = 0;
  /// The messages that the rank sent.
  std::vector<Traffic> traffic;
  /// The sum of the shorter of each two successive compute times, which excludes isolated delays.
  double steady_compute_seconds = 0;
  /// For supersteps among neighbours: the ranks that this one waited for in any of them, ascending.
  std::vector<int> neighbours{};
};

/// One rank's sums over the scopes of `World::region` with one name, in one Context. They include
/// the regions inside.
struct RegionTotals {
  /// The rank whose sums these are, from 0 to p - 1.
  int rank = 0;
  /// The names of the enclosing regions and its own, joined by '/'.
  std::string name{};
  /// The number of scopes.
  std::uint64_t count = 0;
  /// The declared work.
  double flops = 0;
  /// The declared memory traffic.
  double bytes = 0;
  /// The compute time inside the scopes.
  double compute_seconds = 0;
};

/// The calls of one MPI function in a run that `bsp record` has recorded, over all ranks.
struct MpiCall {
  /// The function's name, such as "MPI_Send".
  std::string name{};
  /// The calls of all ranks together.
  std::uint64_t count = 0;
  /// The bytes of its point-to-point sends, also of those to the sender itself.
  double sent_bytes = 0;
  /// A rank's time in these calls.
  Spread time{};
  /// The calls that are in no superstep, so that no prediction includes them.
  std::uint64_t unpriced_count = 0;
  /// A rank's time in those calls.
  Spread unpriced_time{};
  /// The calls that receive from MPI_ANY_SOURCE.
  std::uint64_t any_source_count = 0;
};

/// One rank's times in one superstep. Compute, send, barrier and receive follow each other.
struct TimelineSpan {
  /// The rank whose times these are, from 0 to p - 1.
  int rank = 0;
  /// As `Superstep::step`.
  std::uint64_t step = 0;
  /// When the superstep began, counted from the opening of the context.
  double start_seconds = 0;
  /// The time before the sync.
  double compute_seconds = 0;
  /// The time spent moving data before the barrier.
  double send_seconds = 0;
  /// The time in the barrier, with the wait for other ranks.
  double barrier_seconds = 0;
  /// The time spent moving data after the barrier.
  double receive_seconds = 0;
  /// The last part of `compute_seconds`, during which the superstep's data was under way.
  double overlap_seconds = 0;
};

/// The contents of a ledger file (docs/formats.md), recorded by a run or written by hand.
///
///     const bsp::Ledger ledger = bsp::Ledger::load("run.jsonl");
///     double words = 0;
///     for (const bsp::Superstep& step : ledger.supersteps) words += step.count * step.h;
struct Ledger {
  /// The number of ranks.
  int p = 0;
  /// The program's name. It may be empty in a typed ledger.
  std::string program;
  /// The values that rank 0 gave to `World::parameter`.
  std::map<std::string, double> parameters;
  /// In the order of the file. Empty after `scan` or `scan_records`.
  std::vector<Superstep> supersteps;
  /// One entry for each `totals` record. A rank and label can have several, which add up.
  std::vector<RankTotals> totals;
  /// A sample: the first 128 supersteps of a context and 16 from each later power of two on, for at
  /// most 64 evenly spaced ranks.
  std::vector<TimelineSpan> timeline;
  /// The largest peak memory of any rank.
  double peak_memory_bytes = 0;
  /// The time spent on gathering and writing the ledger, which no superstep includes.
  double recording_seconds = 0;
  /// The run failed or was killed, or the file is cut short.
  bool is_partial = false;
  /// The error message of a run that failed.
  std::string error;
  /// The number of sets of ranks that shared memory.
  int nodes = 1;
  /// In a rehearsal, and where ranks shared cores, the ranks that ran at once. Otherwise 0.
  int workers = 0;
  /// The memory that the run added to a rank's process: the largest of any rank, or the mean per
  /// rank if all ran in one process.
  double data_bytes = 0;
  /// The speed of a core of the recording machine, under the run's load. Measuring it takes 10 to
  /// 200 ms, once for each file.
  std::optional<Rates> rates = std::nullopt;
  /// The model name of a real GPU that a rank used. Empty if none did.
  std::string gpu_name{};
  /// Whether any rank used the emulated device.
  bool has_emulated_gpu = false;
  /// The most device memory that a rank held at once, or 0 if the ledger does not say.
  double device_bytes = 0;
  /// The largest peak, over the ranks, of the bytes that the program allocated: on the heap, and in
  /// Arrays and Queues. What it held outside the block counts for every rank. Only `bsp rehearse`
  /// counts it, and it is otherwise 0.
  double program_bytes = 0;
  /// Likewise for a rank's send and receive buffers.
  double runtime_bytes = 0;
  /// The most memory that a rank's process held when a host application called bsp; 0 without one.
  double host_bytes = 0;
  /// One entry for each `region` record; `regions_of` sums them by name.
  std::vector<RegionTotals> regions{};
  /// The most threads that worked for a rank, with its first.
  int threads = 1;
  /// The CPU time of all ranks' further threads together.
  double helper_seconds = 0;
  /// Whether the supersteps were found in the program's MPI calls. Their memory traffic is then
  /// sampled, and their flops are unknown.
  bool is_from_mpi_calls = false;
  /// One entry for each MPI function that was recorded. Empty unless `is_from_mpi_calls`.
  std::vector<MpiCall> mpi_calls{};
  /// The most memory that one stretch of compute was seen to touch. 0 if that was not sampled.
  double working_set_bytes = 0;
  /// The rank whose `memory` record is the largest.
  int fullest_rank = 0;
  /// As `rank_bytes`, for the second fullest rank. 0 if the ledger does not tell ranks apart.
  double other_bytes = 0;

  /// The memory that the fullest rank needs: with a host application that of its whole process, and
  /// `data_bytes` where allocations were not counted.
  [[nodiscard]] double rank_bytes() const {
    if (host_bytes > 0) return peak_memory_bytes;
    return program_bytes > 0 ? program_bytes + runtime_bytes : data_bytes;
  }
  /// Whether all ranks ran inside one process.
  [[nodiscard]] bool is_in_one_process() const { return workers > 0 && !is_from_mpi_calls; }
  /// Whether there were more ranks than workers, so that only the compute times are meaningful.
  [[nodiscard]] bool is_time_shared() const { return workers > 0 && workers < p; }
  /// Whether the times differ from a real run's because of shared cores or an emulated GPU.
  [[nodiscard]] bool is_rehearsal() const { return is_time_shared() || has_emulated_gpu; }

  /// Reads a whole ledger into memory. Throws FileError, with the line and the cause.
  [[nodiscard]] static Ledger load(const std::string& path);

  /// Like `load`, but passes each superstep to `visit` and stores none, so that a ledger of any
  /// length fits in memory. `visit` also gets the ledger as read so far; it must not keep either
  /// reference.
  [[nodiscard]] static Ledger scan(const std::string& path,
                                   FunctionRef<void(const Ledger&, const Superstep&)> visit);

  /// Like `load`, but skips the supersteps without checking them, which is much faster.
  [[nodiscard]] static Ledger scan_records(const std::string& path);
};

}  // namespace bsp
