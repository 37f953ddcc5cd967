#include <functional>

#include <fmt/format.h>

#include <bsp/collectives/exchange.hpp>

#include "collectives/transfer.hpp"
#include "core/collective_thresholds.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

Call call_for(const Team& team, Collective collective, const ElementType* type, int root,
              const Site& site) {
  static constexpr std::array<Operation, 8> operations{
      "all_gather", "gather", "scatter", "all_to_all", "broadcast", "all_reduce", "reduce", "scan"};
  Call call{operations[static_cast<std::size_t>(collective)], site, type};
  if (collective == Collective::gather || collective == Collective::scatter ||
      collective == Collective::broadcast || collective == Collective::reduce) {
    require_root(team, call, root);
    call.root = root;
  }
  return call;
}

Call call_for(const Team& team, const PartsCall& exchange) {
  return call_for(team, exchange.pattern, &exchange.type, exchange.root, exchange.site);
}

/// Whether this rank scatters its values, one part to each rank.
bool scatters(const Team& team, const PartsCall& exchange) {
  return exchange.pattern == Pattern::all_to_all ||
         (exchange.pattern == Pattern::scatter && exchange.root == team.rank());
}

/// Builds this rank's TransferPlan. `part_bytes(rank)` is called only if this rank scatters.
template <class PartBytes>
TransferPlan plan_for(Team& team, const PartsCall& exchange, Bytes values, PartBytes part_bytes) {
  if (exchange.pattern == Pattern::all_gather)
    return {.input = values, .receivers = Receivers::all};
  std::vector<PartRun>& parts = team.scratch().parts;
  parts.clear();
  if (exchange.pattern == Pattern::gather) {
    add_part(parts, exchange.root, values.size());
  } else if (scatters(team, exchange)) {
    for (int rank = 0; rank < team.size(); ++rank) add_part(parts, rank, part_bytes(rank));
  }
  return {.input = parts.empty() ? Bytes{} : values, .parts = parts};
}

void require_counts(const Team& team, const Call& call, const IndexList& counts,
                    std::size_t value_count) {
  const auto refuse = [&](const std::string& cause) {
    team.throw_usage(fmt::format("{} has {}", call.operation.name, cause), &call.site);
  };
  if (std::cmp_not_equal(counts.count, team.size())) {
    refuse(fmt::format("{} counts for {} ranks", counts.count, team.size()));
  }
  std::size_t sum = 0;
  for (std::size_t rank = 0; rank < counts.count; ++rank) {
    if (counts[rank] > value_count) {
      refuse(fmt::format("the count {} for rank {}, but {} values", index_text(counts[rank]), rank,
                         value_count));
    }
    sum += counts[rank];
  }
  if (sum != value_count)
    refuse(fmt::format("counts that add up to {}, but {} values", sum, value_count));
}

/// Returns the size of one part. Throws UsageError unless the buffers' sizes give equal parts.
std::size_t require_equal_parts(const Team& team, const Call& call, const PartsCall& exchange,
                                Bytes into) {
  const std::size_t p = team.size();
  const std::size_t width = exchange.type.size_bytes;
  const std::size_t in = exchange.values.size();
  const bool is_root = exchange.root == team.rank();
  std::size_t part_bytes = in;
  bool fits = into.size() == p * in || (exchange.pattern == Pattern::gather && !is_root);
  if (exchange.pattern == Pattern::scatter) {
    part_bytes = into.size();
    fits = !is_root || in == p * part_bytes;
  } else if (exchange.pattern == Pattern::all_to_all) {
    part_bytes = in / p;
    fits = into.size() == in && in % (p * width) == 0;
  }
  if (!fits) {
    team.throw_usage(
        fmt::format("{} of {} values into room for {} does not give equal parts for {} ranks",
                    call.operation.name, in / width, into.size() / width, p),
        &call.site);
  }
  return part_bytes;
}

SendRecv send_recv_with(int other, int rank, const PartsCall& exchange, Bytes values,
                        MutableBytes into, std::size_t part_bytes) {
  const auto others_part = [&](auto bytes) {
    return bytes.subspan(other * part_bytes, part_bytes);
  };
  const bool is_root = rank == exchange.root;
  const bool other_is_root = other == exchange.root;
  if (exchange.pattern == Pattern::gather) {
    return {other_is_root ? values : Bytes(), is_root ? others_part(into) : MutableBytes()};
  }
  if (exchange.pattern == Pattern::scatter) {
    return {is_root ? others_part(values) : Bytes(), other_is_root ? into : MutableBytes()};
  }
  return {exchange.pattern == Pattern::all_gather ? values : others_part(values),
          others_part(into)};
}

bool overlap(Bytes a, Bytes b) {
  return std::less{}(a.data(), b.data() + b.size()) && std::less{}(b.data(), a.data() + a.size());
}

PartsStorage exchange_as(Team& team, const Call& call, const PartsCall& exchange,
                         const IndexList* counts) {
  const std::size_t width = exchange.type.size_bytes;
  if (scatters(team, exchange)) require_counts(team, call, *counts, exchange.values.size() / width);

  PartsStorage result;
  const auto make_room = [&](std::span<const Arrival> sizes) {
    PartEnds ends(team.size());
    for (const auto& [rank, size_bytes] : sizes) ends.add(rank, size_bytes);
    result = PartsStorage(std::move(ends), exchange.type);
  };
  const TakeSizes take_sizes = make_room;
  transfer(
      team, call,
      plan_for(team, exchange, exchange.values, [&](int rank) { return (*counts)[rank] * width; }),
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks)
          copy_unless_in_place(result.from(chunk.first_rank).data() + offset, chunk.bytes);
      },
      &take_sizes);
  return result;
}

}  // namespace

PartsStorage exchange_any(World& world, const PartsCall& exchange, const IndexList* counts) {
  Team& team = team_of(world);
  return exchange_as(team, call_for(team, exchange), exchange, counts);
}

PartsStorage exchange_encoded(World& world, Collective collective, Bytes encoded,
                              const ElementType& type, int root,
                              std::span<const std::size_t> byte_counts, const Site& site) {
  Team& team = team_of(world);
  Pattern pattern = collective <= Pattern::all_to_all ? collective : Pattern::all_gather;
  if (collective == Collective::reduce) pattern = Pattern::gather;
  const IndexList counts(byte_counts);
  return exchange_as(team, call_for(team, collective, &type, root, site),
                     {pattern, encoded, type, root, site}, &counts);
}

void require_counts(World& world, Collective collective, const IndexList& counts,
                    std::size_t value_count, const Site& site) {
  const Team& team = team_of(world);
  require_counts(team, call_for(team, collective, nullptr, 0, site), counts, value_count);
}

void throw_unequal_lengths(World& world, const Site& site) {
  team_of(world).throw_usage("the ranks gave this collective spans of different lengths", &site);
}

void exchange_equal(World& world, const PartsCall& exchange, MutableBytes into) {
  Team& team = team_of(world);
  Call call = call_for(team, exchange);
  const std::size_t part_bytes = require_equal_parts(team, call, exchange, into);
  call.size_bytes = part_bytes;

  Buffer copy(MemoryBlock::Use::temporary);
  const Bytes values =
      overlap(exchange.values, into) ? copy.append(exchange.values) : exchange.values;
  if (part_bytes >= rendezvous_part_bytes) {
    transfer_by_rendezvous(team, call, values, [&](Bytes input, int other, SendRecv& send_recv) {
      send_recv = send_recv_with(other, team.rank(), exchange, input, into, part_bytes);
    });
    return;
  }
  const std::size_t spacing = exchange.pattern == Pattern::scatter ? 0 : part_bytes;
  transfer(team, call, plan_for(team, exchange, values, [&](int) { return part_bytes; }),
           [&](std::span<const Share> chunks, std::size_t offset) {
             for (const Share& chunk : chunks)
               copy_unless_in_place(into.data() + (chunk.first_rank * spacing) + offset,
                                    chunk.bytes);
           });
}

}  // namespace bsp::detail
