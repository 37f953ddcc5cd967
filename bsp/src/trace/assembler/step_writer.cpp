#include "trace/assembler/step_writer.hpp"

#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/sorted_set.hpp"
#include "cost/ledger_writer/ledger_lines.hpp"
#include "cost/ledger_writer/timeline_sample.hpp"

namespace bsp::detail::trace {
namespace {

constexpr std::size_t most_names_with_totals = 4096;
constexpr Names::Id other_name = std::numeric_limits<Names::Id>::max();
/// With more bytes than this, the time that no rank can avoid counts as transfer and not as
/// latency.
constexpr std::uint64_t most_bytes_of_latency = 4096;

struct Sums {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  std::uint64_t peers = 0;
};

Sums sums_of(const std::vector<Messages>& all) {
  Sums sums;
  std::vector<int> peers;
  peers.reserve(all.size());
  for (const auto& [peer, count, bytes] : all) {
    sums.messages += count;
    sums.bytes += bytes;
    peers.push_back(peer);
  }
  sort_and_drop_repeats(peers);
  sums.peers = peers.size();
  return sums;
}

Counts counts_of(const Member& member, const Step& step) {
  if (member.counts) return *member.counts;
  const std::uint64_t others = step.members.size() - 1;
  const Sums sent = sums_of(member.sent);
  const Sums received = sums_of(member.received);
  Counts counts{
      .sent_bytes = sent.bytes + (others * member.bytes_to_each),
      .received_bytes = received.bytes + (others * member.bytes_from_each),
      .requests = step.collective.empty() ? std::max(sent.messages, received.messages) : 0,
      .partners = member.bytes_to_each + member.bytes_from_each > 0
                      ? others
                      : std::max(sent.peers, received.peers),
      .method = step.method};
  if (member.shared_bytes) {
    counts.shares = {.bytes = *member.shared_bytes,
                     .count = *member.shared_bytes > 0 && others > 0,
                     .are_reduced = step.are_shares_reduced};
  }
  return counts;
}

/// The least time that a member spent in MPI, which is that of the one that came last. A rank that
/// only sends says nothing about it.
Nanoseconds unavoidable_time(const Step& step) {
  Nanoseconds least = std::numeric_limits<Nanoseconds>::max();
  for (const Member& member : step.members) {
    if (!step.is_among_neighbours || !member.awaited.empty())
      least = std::min(least, member.in_mpi);
  }
  return least;
}

}  // namespace

StepWriter::StepWriter(const Names& names, int p) : names_(names), p_(p), ranks_(p) {}

void StepWriter::append_step(Buffer& out, const Step& step) {
  std::vector<Counts> counts;
  bool moves_much = false;
  for (const Member& member : step.members) {
    const Counts& own = counts.emplace_back(counts_of(member, step));
    moves_much |=
        (own.shares.count > 0 ? own.shares.bytes : own.sent_bytes) > most_bytes_of_latency;
  }
  const Nanoseconds transfer = moves_much ? unavoidable_time(step) : 0;
  const bool is_of_all = std::ssize(step.members) == p_ && !step.is_among_neighbours &&
                         step.awaited.empty() && step.waiting.empty();
  const bool lists_ranks = !std::exchange(are_in_step_, is_of_all) || !is_of_all;

  const auto end_of = [&](const Member& member) {
    return ranks_[member.rank].time + member.work.compute + member.in_mpi;
  };
  const Nanoseconds latest_end = end_of(*std::ranges::max_element(step.members, {}, end_of));

  std::optional<StepSummary> summary;
  std::vector<RankWork> work_by_rank;
  GpuLog gpu;
  for (std::size_t place = 0; const Member& member : step.members) {
    const Work& work = member.work;
    const Nanoseconds own_transfer = std::min(transfer, member.in_mpi);
    const Durations durations{
        .compute = work.compute,
        .barrier = member.in_mpi - own_transfer + (step.is_last ? latest_end - end_of(member) : 0),
        .receive = own_transfer,
        .gpu_wait = std::min(work.gpu_wait, work.compute)};
    if (!work.gpu_operations.empty()) {
      gpu.add(0, {member.rank, 1, work.flops, to_seconds(work.compute - durations.gpu_wait),
                  work.gpu_operations});
    }
    // The flops are taken to be spread evenly over the compute.
    const OverlappedWork overlap{std::round(work.flops * to_seconds(member.overlap) /
                                            to_seconds(std::max<Nanoseconds>(work.compute, 1))),
                                 member.overlap};
    StepSummary own(member.rank, 0, work.flops, work.memory_bytes, counts[place], durations);
    own.member_count = static_cast<int>(step.members.size());
    own.is_among_neighbours = step.is_among_neighbours;
    own.pipelining = step.pipelining;
    own.is_tested = step.is_started && member.is_tested;
    if (step.is_started) own.set_overlap(overlap);
    if (summary) {
      summary->merge(own);
    } else {
      summary = own;
    }
    if (lists_ranks) work_by_rank.push_back({0, member.rank, work.flops, work.compute, overlap});
    add_to_totals(step, member, counts[place++], durations);
    add_to_timeline(member, durations);
  }
  if (!summary) return;

  std::string& keys = label_keys_[{step.name, step.collective}];
  if (keys.empty()) {
    const StepName& name = names_[step.name];
    keys = label_keys(name.label, name.source, name.phase,
                      step.collective.empty() ? name.collective : step.collective);
  }
  append_superstep(out, step_count_++, keys + dependency_keys(step), *summary, work_by_rank, p_);
  if (!gpu.of(0).empty()) extend_with_gpu_work(out, *summary, gpu.of(0));
}

std::string StepWriter::dependency_keys(const Step& step) {
  std::string keys;
  if (!step.awaited.empty())
    keys += fmt::format(R"(,"awaited":[{}])", fmt::join(step.awaited, ","));
  if (!step.waiting.empty())
    keys += fmt::format(R"(,"waiting":[{}])", fmt::join(step.waiting, ","));
  if (!step.is_among_neighbours) return keys;
  // One call may serve any partner, so the totals get a rank's first, and the steps any others.
  std::vector<std::string> rows;
  for (const Member& member : step.members) {
    std::vector<int>& usual = totals_of(step.name, member.rank).sums.neighbours;
    if (usual.empty() && totals_.contains(step.name)) usual = member.awaited;
    if (member.awaited.empty()) {
      rows.push_back(fmt::format("[{}]", member.rank));
    } else if (member.awaited != usual) {
      rows.push_back(fmt::format("[{},{}]", member.rank, fmt::join(member.awaited, ",")));
    }
  }
  return rows.empty() ? keys
                      : fmt::format(R"({},"other_neighbours":[{}])", keys, fmt::join(rows, ","));
}

StepWriter::Totals& StepWriter::totals_of(Names::Id name, int rank) {
  const bool is_kept = totals_.size() < most_names_with_totals || totals_.contains(name);
  const auto [place, is_new] = totals_[is_kept ? name : other_name].try_emplace(rank);
  if (is_new) {
    RankTotals& sums = place->second.sums;
    sums.rank = rank;
    sums.label = is_kept ? names_[name].label : "(other)";
    if (is_kept)
      std::tie(sums.source, sums.phase) = std::tie(names_[name].source, names_[name].phase);
  }
  return place->second;
}

void StepWriter::add_to_totals(const Step& step, const Member& member, const Counts& counts,
                               const Durations& durations) {
  Totals& totals = totals_of(step.name, member.rank);
  RankTotals& sums = totals.sums;
  ++sums.count;
  sums.flops += member.work.flops;
  sums.bytes += member.work.memory_bytes;
  sums.sent_bytes += static_cast<double>(counts.sent_bytes);
  sums.received_bytes += static_cast<double>(counts.received_bytes);
  sums.requests += static_cast<double>(counts.requests);
  sums.compute_seconds += to_seconds(durations.compute);
  sums.barrier_seconds += to_seconds(durations.barrier);
  sums.transfer_seconds += to_seconds(durations.transfer());
  sums.steady_compute_seconds += to_seconds(
      std::min(std::exchange(totals.last_compute, durations.compute), durations.compute));

  std::vector<TrafficCounter::Amount> parts;
  for (const auto& [peer, count, bytes] : member.sent) {
    if (step.collective.empty()) {
      totals.traffic.add_row({peer, 1}, count, bytes);
    } else {
      parts.push_back({peer, bytes});
    }
  }
  if (member.bytes_to_each > 0 && std::ssize(step.members) == p_) {
    if (p_ > 1) totals.traffic.add_row({Traffic::each_other_rank, 1}, 1, member.bytes_to_each);
  } else if (member.bytes_to_each > 0) {
    for (const Member& other : step.members) {
      if (other.rank != member.rank) parts.push_back({other.rank, member.bytes_to_each});
    }
  }
  if (!parts.empty()) totals.traffic.add_many(std::move(parts), member.rank, p_);
}

void StepWriter::add_to_timeline(const Member& member, const Durations& durations) {
  Rank& rank = ranks_[member.rank];
  if (is_rank_on_timeline(member.rank, p_) && is_step_on_timeline(rank.step_count)) {
    rank.timeline.push_back({member.rank, step_count_, to_seconds(rank.time),
                             to_seconds(durations.compute), 0, to_seconds(durations.barrier),
                             to_seconds(durations.receive),
                             to_seconds(std::min(member.overlap, durations.compute))});
  }
  ++rank.step_count;
  rank.time += durations.compute + member.in_mpi;
}

void StepWriter::append_records(Buffer& out) const {
  for (const Rank& rank : ranks_) {
    if (!rank.timeline.empty()) append_timeline(out, rank.timeline);
  }
  for (const auto& [name, by_rank] : totals_) {
    for (const auto& [rank, totals] : by_rank) {
      RankTotals sums = totals.sums;
      sums.traffic = totals.traffic.rows();
      append_totals(out, sums);
    }
  }
}

}  // namespace bsp::detail::trace
