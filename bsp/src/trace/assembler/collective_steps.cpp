#include "trace/assembler/collective_steps.hpp"

#include <numeric>

#include "core/buffer.hpp"
#include "core/collective_thresholds.hpp"

namespace bsp::detail::trace {
namespace {

/// The name that bsp's own collective of that kind has in a ledger.
std::string collective_named(Role role) {
  using enum Role;
  static const std::map<Role, std::string> names{{barrier, "barrier"},
                                                 {finalize, "barrier"},
                                                 {split, "split"},
                                                 {broadcast, "broadcast"},
                                                 {reduce, "reduce"},
                                                 {all_reduce, "all_reduce"},
                                                 {inclusive_scan, "inclusive_scan"},
                                                 {exclusive_scan, "exclusive_scan"},
                                                 {reduce_scatter, "reduce_scatter"},
                                                 {gather, "gather"},
                                                 {scatter, "scatter"},
                                                 {all_gather, "all_gather"},
                                                 {all_to_all, "all_to_all"}};
  const auto found = names.find(role);
  return found == names.end() ? "" : found->second;
}

CollectiveCall call_of(const Operation& operation) {
  return load<CollectiveCall>(text_bytes(operation.payload).data());
}

void trade_with_all(Step& step, std::uint64_t bytes) {
  for (Member& member : step.members) member.bytes_to_each = member.bytes_from_each = bytes;
}

void spread_from(Step& step, int root, std::uint64_t bytes) {
  for (Member& member : step.members) {
    if (member.rank == root) {
      member.bytes_to_each = bytes;
    } else {
      member.received.push_back({root, 1, bytes});
    }
  }
}

void collect_at(Step& step, int root, std::uint64_t bytes) {
  for (const Member& member : step.members) step.add_messages(member.rank, root, 1, bytes);
}

/// A broadcast, reduction or scan.
std::vector<Step> steps_of_value(Step step, Role role, int root, std::uint64_t bytes) {
  const auto move = [&](Step& in, bool is_first, bool is_last, std::uint64_t each_bytes) {
    if (role == Role::broadcast && is_first) {
      spread_from(in, root, each_bytes);
    } else if (role == Role::reduce && is_last) {
      collect_at(in, root, each_bytes);
    } else {
      trade_with_all(in, each_bytes);
    }
  };
  const std::size_t size = step.members.size();
  if (bytes < two_stage_bytes || size < 3) {
    move(step, true, true, bytes);
    // MPI lets the sender of a short value go on at once.
    if (bytes <= eager_bytes && size > 1 && role == Role::broadcast) step.awaited = {root};
    if (bytes <= eager_bytes && size > 1 && role == Role::reduce) step.waiting = {root};
    step.are_shares_reduced = role != Role::broadcast;
    for (Member& member : step.members)
      member.shared_bytes = role != Role::broadcast || member.rank == root ? bytes : 0;
    return {std::move(step)};
  }
  Step second{step.name, step.collective};
  for (Member& member : step.members) {
    member.in_mpi /= 2;
    second.members.push_back({.rank = member.rank, .in_mpi = member.in_mpi});
  }
  const std::uint64_t part_bytes = (bytes + size - 1) / size;
  move(step, true, false, part_bytes);
  move(second, false, true, part_bytes);
  return {std::move(step), std::move(second)};
}

/// A collective in which each member has a part of its own size.
void add_parts(Step& step, Role role, int root, std::span<const std::uint64_t> sizes) {
  const std::uint64_t total = std::reduce(sizes.begin(), sizes.end());
  const std::uint64_t others = std::max<std::size_t>(sizes.size(), 2) - 1;
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    Member& member = step.members[place];
    const std::uint64_t own = sizes[place];
    const std::uint64_t mean_of_others = (total - own) / others;
    if (role == Role::gather && own > 0) step.add_messages(member.rank, root, 1, own);
    if (role == Role::scatter && own > 0) step.add_messages(root, member.rank, 1, own);
    if (role == Role::all_to_all) member.bytes_to_each = member.bytes_from_each = own;
    if (role == Role::all_gather)
      std::tie(member.bytes_to_each, member.bytes_from_each) = std::pair(own, mean_of_others);
    if (role == Role::reduce_scatter)
      std::tie(member.bytes_to_each, member.bytes_from_each) = std::pair(mean_of_others, own);
  }
}

}  // namespace

std::vector<Step> steps_of_collective(Step step, std::span<const Operation* const> operations) {
  const CollectiveCall first = call_of(*operations[0]);
  const int root = operations[0]->event.peer;
  step.collective = collective_named(first.role);
  std::vector<std::uint64_t> sizes;
  for (const Operation* operation : operations) {
    Member& member = step.members[sizes.size()];
    const CollectiveCall call = call_of(*operation);
    sizes.push_back(call.bytes);
    step.is_started |= call.overlap >= 0;
    member.overlap = std::max<Nanoseconds>(call.overlap, 0);
    member.is_tested = (operation->event.flags & flag::follows_test) != 0;
    for (const auto& [messages, is_inbound] : operation->transfers) {
      const auto [peer, count, bytes] = messages;
      step.add_messages(is_inbound ? peer : member.rank, is_inbound ? member.rank : peer, count,
                        bytes);
    }
    if (call.role != Role::superstep) continue;
    const auto counted = load<SuperstepCounts>(text_bytes(operation->payload).data() + sizeof call);
    member.counts = counted.counts;
    member.bytes_to_each = counted.bytes_to_each;
  }
  if (first.role >= Role::broadcast && first.role <= Role::exclusive_scan)
    return steps_of_value(std::move(step), first.role, root, first.bytes);
  step.is_last = first.role == Role::finalize;
  add_parts(step, first.role, root, sizes);
  return {std::move(step)};
}

}  // namespace bsp::detail::trace
