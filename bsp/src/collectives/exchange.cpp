#include <functional>

#include <fmt/format.h>

#include <bsp/collectives/exchange.hpp>

#include "collectives/shipping.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

Call call_for(const Engine& engine, Collective collective, const ElementType* type, int root,
              const Site& site) {
  static constexpr std::array<Operation, 8> operations{
      "all_gather", "gather", "scatter", "all_to_all", "broadcast", "all_reduce", "reduce", "scan"};
  Call call{operations[static_cast<std::size_t>(collective)], site, type};
  if (collective == Collective::gather || collective == Collective::scatter ||
      collective == Collective::broadcast || collective == Collective::reduce) {
    require_root(engine, call, root);
    call.root = root;
  }
  return call;
}

Call call_for(const Engine& engine, const PartsCall& exchange) {
  return call_for(engine, exchange.pattern, &exchange.type, exchange.root, exchange.site);
}

/// Whether this rank's values are cut into a part for each rank.
bool deals(const Engine& engine, const PartsCall& exchange) {
  return exchange.pattern == Pattern::all_to_all ||
         (exchange.pattern == Pattern::scatter && exchange.root == engine.rank());
}

/// `part_bytes(rank)` is for a rank that deals.
template <class PartBytes>
Shipment shipment_for(Engine& engine, const PartsCall& exchange, Bytes values,
                      PartBytes part_bytes) {
  if (exchange.pattern == Pattern::all_gather) return {.input = values, .audience = Audience::all};
  std::vector<PartRun>& parts = engine.scratch().parts;
  parts.clear();
  if (exchange.pattern == Pattern::gather) {
    add_part(parts, exchange.root, values.size());
  } else if (deals(engine, exchange)) {
    for (int rank = 0; rank < engine.size(); ++rank) add_part(parts, rank, part_bytes(rank));
  }
  return {.input = parts.empty() ? Bytes{} : values, .parts = parts};
}

void require_counts(const Engine& engine, const Call& call, const IndexList& counts,
                    std::size_t value_count) {
  const auto refuse = [&](const std::string& cause) {
    engine.throw_usage(fmt::format("{} has {}", call.operation.name, cause), &call.site);
  };
  if (std::cmp_not_equal(counts.count, engine.size())) {
    refuse(fmt::format("{} counts for {} ranks", counts.count, engine.size()));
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

/// Returns the bytes of one part.
std::size_t require_equal_parts(const Engine& engine, const Call& call, const PartsCall& exchange,
                                Bytes into) {
  const std::size_t p = engine.size();
  const std::size_t width = exchange.type.size_bytes;
  const std::size_t in = exchange.values.size();
  const bool is_root = exchange.root == engine.rank();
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
    engine.throw_usage(
        fmt::format("{} of {} values into room for {} does not give equal parts for {} ranks",
                    call.operation.name, in / width, into.size() / width, p),
        &call.site);
  }
  return part_bytes;
}

Trade trade_with(int other, int rank, const PartsCall& exchange, Bytes values, MutableBytes into,
                 std::size_t part_bytes) {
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

PartsStorage exchange_as(Engine& engine, const Call& call, const PartsCall& exchange,
                         const IndexList* counts) {
  const std::size_t width = exchange.type.size_bytes;
  if (deals(engine, exchange))
    require_counts(engine, call, *counts, exchange.values.size() / width);

  PartsStorage result;
  const auto make_room = [&](std::span<const Arrival> sizes) {
    PartEnds ends(engine.size());
    for (const auto& [rank, size_bytes] : sizes) ends.add(rank, size_bytes);
    result = PartsStorage(std::move(ends), exchange.type);
  };
  const TakeSizes take_sizes = make_room;
  ship(
      engine, call,
      shipment_for(engine, exchange, exchange.values,
                   [&](int rank) { return (*counts)[rank] * width; }),
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks)
          place(result.from(chunk.first_rank).data() + offset, chunk.bytes);
      },
      &take_sizes);
  return result;
}

}  // namespace

PartsStorage exchange_any(World& world, const PartsCall& exchange, const IndexList* counts) {
  Engine& engine = engine_of(world);
  return exchange_as(engine, call_for(engine, exchange), exchange, counts);
}

PartsStorage exchange_encoded(World& world, Collective collective, Bytes encoded,
                              const ElementType& type, int root,
                              std::span<const std::size_t> byte_counts, const Site& site) {
  Engine& engine = engine_of(world);
  Pattern pattern = collective <= Pattern::all_to_all ? collective : Pattern::all_gather;
  if (collective == Collective::reduce) pattern = Pattern::gather;
  const IndexList counts(byte_counts);
  return exchange_as(engine, call_for(engine, collective, &type, root, site),
                     {pattern, encoded, type, root, site}, &counts);
}

void require_counts(World& world, Collective collective, const IndexList& counts,
                    std::size_t value_count, const Site& site) {
  const Engine& engine = engine_of(world);
  require_counts(engine, call_for(engine, collective, nullptr, 0, site), counts, value_count);
}

void throw_unequal_lengths(World& world, const Site& site) {
  engine_of(world).throw_usage("the ranks gave this collective spans of different lengths", &site);
}

void exchange_equal(World& world, const PartsCall& exchange, MutableBytes into) {
  Engine& engine = engine_of(world);
  Call call = call_for(engine, exchange);
  const std::size_t part_bytes = require_equal_parts(engine, call, exchange, into);
  call.size_bytes = part_bytes;

  Buffer copy(MemoryBlock::Use::temporary);
  const Bytes values =
      overlap(exchange.values, into) ? copy.append(exchange.values) : exchange.values;
  if (part_bytes >= direct_part_bytes) {
    ship_directly(engine, call, values, [&](Bytes input, int other, Trade& trade) {
      trade = trade_with(other, engine.rank(), exchange, input, into, part_bytes);
    });
    return;
  }
  const std::size_t spacing = exchange.pattern == Pattern::scatter ? 0 : part_bytes;
  ship(engine, call, shipment_for(engine, exchange, values, [&](int) { return part_bytes; }),
       [&](std::span<const Share> chunks, std::size_t offset) {
         for (const Share& chunk : chunks)
           place(into.data() + (chunk.first_rank * spacing) + offset, chunk.bytes);
       });
}

}  // namespace bsp::detail
