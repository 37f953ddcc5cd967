#include "collectives/shipping.hpp"

#include <limits>

#include <fmt/format.h>

#include "collectives/part_bundle.hpp"
#include "cost/protocol.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint32_t more_chunks_flag = Control::mismatch << 1;

/// Every rank looks into every bundle, so they are for ranks that send short parts to many.
bool is_worth_bundling(Engine& engine, std::size_t part_count, std::size_t longest_bytes) {
  constexpr std::size_t longest_bundled_bytes = 2048;
  return part_count >= std::clamp<std::size_t>(engine.size() / 4, 8, 256) &&
         longest_bytes <= longest_bundled_bytes &&
         part_count * longest_bytes <= std::numeric_limits<std::uint32_t>::max() &&
         engine.channel().transport().worker_count() > 0;
}

/// The same on all ranks.
std::size_t chunk_bytes(Engine& engine, const Call& call) {
  const std::size_t each =
      collective_chunk_bytes(engine.size(), engine.channel().transport().node_count() == 1);
  return std::max(each - (each % call.type->size_bytes), call.type->size_bytes);
}

class Shipper {
 public:
  Shipper(Engine& engine, const Call& call, const Shipment& shipment)
      : engine_(engine),
        call_(call),
        shipment_(shipment),
        input_(shipment.input),
        scratch_(engine.scratch()) {
    longest_bytes_ = is_shared() ? input_.size() : 0;
    own_part_ = is_shared() ? input_ : Bytes();
    std::size_t offset = 0;
    std::size_t part_count = 0;
    for (const auto& [first_rank, rank_count, part_bytes] : shipment.parts) {
      if (const int place = engine.rank() - first_rank; place >= 0 && place < rank_count)
        own_part_ = input_.subspan(offset + (place * part_bytes), part_bytes);
      longest_bytes_ = std::max(longest_bytes_, part_bytes);
      offset += rank_count * part_bytes;
      part_count += rank_count;
    }
    if (is_worth_bundling(engine, part_count, longest_bytes_)) [[unlikely]]
      bundle_ = bundle_parts(shipment.parts, input_);
  }

  void run(TakeChunks take, const TakeSizes* take_sizes) {
    const bool is_long =
        longest_bytes_ > two_stage_bytes && longest_bytes_ > chunk_bytes(engine_, call_);
    const Outbound whole = is_long ? Outbound{} : chunk(0, longest_bytes_);
    const Contribution contribution{whole.share, whole.combiner, whole.pieces, is_long, &input_};
    engine_.collective(call_, contribution, [&](const Delivery& delivery) {
      if (Flow* flow = engine_.flow()) count_sent(*flow);
      if (delivery.goes_on) {
        if (take_sizes != nullptr) exchange_sizes(*take_sizes);
        stream(take);
        return;
      }
      const auto chunks = arrivals(delivery.shares, delivery.pieces, 0, longest_bytes_);
      if (take_sizes != nullptr)
        report_sizes(chunks, [](Bytes bytes) { return bytes.size(); }, *take_sizes);
      take(chunks, 0);
      clear_and_release(scratch_.arrivals);
    });
    clear_and_release(scratch_.parts);
    clear_and_release(scratch_.pieces);
  }

 private:
  [[nodiscard]] bool is_shared() const { return shipment_.audience != Audience::none; }

  [[nodiscard]] bool has_readers() const {
    if (shipment_.audience == Audience::root) return call_.root != engine_.rank();
    if (shipment_.audience == Audience::higher_ranks) return engine_.rank() < engine_.size() - 1;
    return shipment_.audience == Audience::all;
  }

  /// From the input, or from the copy that the engine has made of it.
  [[nodiscard]] Bytes slice(Bytes part, std::size_t offset, std::size_t most) const {
    if (offset >= part.size()) return {};
    return input_.subspan(part.data() - shipment_.input.data() + offset,
                          std::min(most, part.size() - offset));
  }

  [[nodiscard]] Outbound chunk(std::size_t offset, std::size_t most) {
    if (!bundle_.empty()) [[unlikely]]
      return {.share = offset == 0 ? bundle_.bytes() : Bytes()};
    scratch_.pieces.clear();
    for_each_part([&](int rank, Bytes bytes) {
      if (rank != engine_.rank() && offset < bytes.size())
        scratch_.pieces.push_back({rank, slice(bytes, offset, most)});
    });
    return {.pieces = scratch_.pieces,
            .share = has_readers() ? slice(shipment_.input, offset, most) : Bytes{},
            .combiner = shipment_.combiner};
  }

  template <class Visit>
  void for_each_part(Visit visit) const {
    ByteReader reader(shipment_.input);
    for (const auto& [first_rank, rank_count, part_bytes] : shipment_.parts) {
      for (int rank = first_rank; rank < first_rank + rank_count; ++rank)
        visit(rank, reader.take(part_bytes));
    }
  }

  /// Leaves of each bundle the part for this rank.
  void open_bundles(std::vector<Share>& bundles) const {
    for (Share& bundle : bundles) bundle.bytes = part_in_bundle(bundle.bytes, engine_.rank());
    std::erase_if(bundles, [](const Share& part) { return part.bytes.empty(); });
  }

  /// The transport's shares or pieces, with `own` in its place unless it has been reduced already.
  std::span<const Share> with_own(std::span<const Share> shares, std::span<const Piece> pieces,
                                  Bytes own) {
    std::vector<Share>& all = scratch_.arrivals;
    all.assign(shares.begin(), shares.end());
    if (!is_shared() && !all.empty()) [[unlikely]]
      open_bundles(all);
    const auto bundled_count = std::ssize(all);
    for (const auto& [rank, bytes] : pieces) all.push_back({rank, 1, bytes});
    if (bundled_count > 0 && !pieces.empty()) [[unlikely]]
      std::ranges::inplace_merge(all, all.begin() + bundled_count, {}, &Share::first_rank);
    if (own.empty()) return all;
    const int rank = engine_.rank();
    const auto at = std::ranges::find_if(
        all, [&](const Share& share) { return share.first_rank + share.rank_count > rank; });
    if (at == all.end() || at->first_rank > rank) {
      all.insert(at, {rank, 1, own});
    } else if (at->rank_count == 1) {
      at->bytes = own;
    }
    return all;
  }

  std::span<const Share> arrivals(std::span<const Share> shares, std::span<const Piece> pieces,
                                  std::size_t offset, std::size_t most) {
    const auto chunks = with_own(shares, pieces, slice(own_part_, offset, most));
    if (Flow* flow = engine_.flow()) count_received(*flow, chunks);
    return chunks;
  }

  void stream(TakeChunks take) {
    const std::size_t step_bytes = chunk_bytes(engine_, call_);
    bool has_more = true;
    for (std::size_t offset = 0; has_more; offset += step_bytes) {
      Outbound outbound = chunk(offset, step_bytes);
      outbound.control.flags = offset + step_bytes < longest_bytes_ ? more_chunks_flag : 0;
      const Inbound& inbound =
          engine_.channel().exchange("a long collective", engine_.step(), outbound);
      has_more = (inbound.control.flags & more_chunks_flag) != 0;
      take(arrivals(inbound.shares, inbound.messages, offset, step_bytes), offset);
      clear_and_release(scratch_.arrivals);
    }
  }

  void exchange_sizes(TakeSizes take_sizes) {
    Buffer sizes;
    std::size_t part_count = 0;
    for (const PartRun& run : shipment_.parts) part_count += run.rank_count;
    sizes.reserve((part_count + 1) * sizeof(std::size_t));
    const auto size_of = [&](Bytes bytes) {
      return bytes.empty() ? Bytes{} : sizes.append(bytes_of(bytes.size()));
    };
    scratch_.pieces.clear();
    for_each_part([&](int rank, Bytes bytes) {
      if (rank != engine_.rank() && !bytes.empty())
        scratch_.pieces.push_back({rank, size_of(bytes)});
    });
    const Bytes own = size_of(own_part_);
    const Inbound& inbound = engine_.channel().exchange(
        "a long collective", engine_.step(),
        {.pieces = scratch_.pieces, .share = is_shared() ? own : Bytes{}});
    report_sizes(
        with_own(inbound.shares, inbound.messages, own),
        [](Bytes bytes) { return load<std::size_t>(bytes.data()); }, take_sizes);
  }

  template <class SizeOf>
  static void report_sizes(std::span<const Share> shares, SizeOf size_of, TakeSizes take_sizes) {
    std::vector<Arrival> sizes;
    sizes.reserve(shares.size());
    for (const Share& share : shares) sizes.push_back({share.first_rank, size_of(share.bytes)});
    take_sizes(sizes);
  }

  void count_sent(Flow& flow) const {
    if (is_shared())
      flow.begin_shares(has_readers() ? input_.size() : 0, static_cast<bool>(shipment_.combiner));
    for_each_part([&](int rank, Bytes bytes) { flow.sent(rank, bytes.size()); });
    if (shipment_.audience == Audience::all) flow.sent_to_each(input_.size());
    if (shipment_.audience == Audience::root) flow.sent(call_.root.value_or(0), input_.size());
    if (shipment_.audience != Audience::higher_ranks) return;
    for (int rank = engine_.rank() + 1; rank < engine_.size(); ++rank)
      flow.sent(rank, input_.size());
  }

  void count_received(Flow& flow, std::span<const Share> chunks) const {
    if (chunks.empty() || (shipment_.audience == Audience::root && has_readers())) return;
    if (shipment_.combiner) {
      flow.received_from_each(chunks[0].bytes.size());
      return;
    }
    for (const Share& chunk : chunks) {
      if (shipment_.audience == Audience::higher_ranks && chunk.first_rank > engine_.rank()) break;
      flow.received(chunk.first_rank, chunk.bytes.size());
    }
  }

  Engine& engine_;
  const Call& call_;
  const Shipment& shipment_;
  Bytes input_;
  Scratch& scratch_;
  std::size_t longest_bytes_;
  Bytes own_part_;
  Buffer bundle_;
};

}  // namespace

void ship(Engine& engine, const Call& call, Shipment shipment, TakeChunks take,
          const TakeSizes* take_sizes) {
  Shipper(engine, call, shipment).run(take, take_sizes);
}

void ship_directly(Engine& engine, const Call& call, Bytes input,
                   FunctionRef<void(Bytes, int, Trade&)> plan) {
  engine.collective(call, {.input = &input}, [&](const Delivery&) {
    Trade own;
    plan(input, engine.rank(), own);
    std::vector<Piece> pieces;
    std::vector<Landing> landings;
    // Starting at the next rank, so that not all turn to the same one first.
    for (int distance = 1; distance < engine.size(); ++distance) {
      const int other = (engine.rank() + distance) % engine.size();
      Trade trade;
      plan(input, other, trade);
      if (!trade.sent.empty()) pieces.push_back({other, trade.sent});
      if (!trade.received.empty()) landings.push_back({other, trade.received});
      if (Flow* flow = engine.flow()) {
        flow->travels_by(Method::direct);
        flow->sent(other, trade.sent.size());
        flow->received(other, trade.received.size());
      }
    }
    // A rank that found a bad request in this sync says so here.
    engine.channel().exchange("a long collective", engine.step(), {});
    engine.channel().transport().move(pieces, landings,
                                      [&] { place(own.received.data(), own.sent); });
  });
}

bool takes_two_stages(const Engine& engine, std::size_t size_bytes) {
  return engine.size() > 2 && size_bytes >= two_stage_bytes;
}

MutableBytes block_of(MutableBytes bytes, const ElementType& type, int rank, int p) {
  const std::size_t count = bytes.size() / type.size_bytes;
  const auto first = [&](std::size_t place) {
    return ((place * (count / p)) + std::min(place, count % p)) * type.size_bytes;
  };
  return bytes.subspan(first(rank), first(rank + 1) - first(rank));
}

std::span<const PartRun> blocks_of(Engine& engine, Bytes bytes, const ElementType& type) {
  const std::size_t count = bytes.size() / type.size_bytes;
  const std::size_t short_bytes = count / engine.size() * type.size_bytes;
  const auto long_count = static_cast<int>(count % engine.size());
  std::vector<PartRun>& parts = engine.scratch().parts;
  parts.clear();
  if (long_count > 0) parts.push_back({0, long_count, short_bytes + type.size_bytes});
  if (short_bytes > 0) parts.push_back({long_count, engine.size() - long_count, short_bytes});
  return parts;
}

void join_blocks(Engine& engine, const Call& call, Bytes block, MutableBytes values,
                 Audience audience) {
  const PartRun to_root{call.root.value_or(0), 1, block.size()};
  const Shipment shipment = audience == Audience::all
                                ? Shipment{.input = block, .audience = audience}
                                : Shipment{.input = block, .parts = {&to_root, 1}};
  ship(engine, call, shipment, [&](std::span<const Share> chunks, std::size_t offset) {
    for (const Share& chunk : chunks) {
      place(block_of(values, *call.type, chunk.first_rank, engine.size()).data() + offset,
            chunk.bytes);
    }
  });
}

void require_root(const Engine& engine, const Call& call, int root) {
  if (root < 0 || root >= engine.size()) [[unlikely]] {
    engine.throw_usage(fmt::format("{} names the root {}, but the ranks are 0..{}",
                                   call.operation.name, root, engine.size() - 1),
                       &call.site);
  }
}

}  // namespace bsp::detail
