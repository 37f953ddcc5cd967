#include "collectives/transfer.hpp"

#include <limits>

#include <fmt/format.h>

#include "collectives/part_bundle.hpp"
#include "core/collective_thresholds.hpp"
#include "core/memory/memory_scope.hpp"
#include "runtime/channel/control_flags.hpp"

namespace bsp::detail {
namespace {

/// Every rank searches every bundle, so bundling pays only for short parts sent to many ranks.
bool is_worth_bundling(Team& team, std::size_t part_count, std::size_t longest_bytes) {
  constexpr std::size_t longest_bundled_bytes = 2048;
  return part_count >= std::clamp<std::size_t>(team.size() / 4, 8, 256) &&
         longest_bytes <= longest_bundled_bytes &&
         part_count * longest_bytes <= std::numeric_limits<std::uint32_t>::max() &&
         team.transport().worker_count() > 0;
}

/// The size of one chunk of a long collective: whole elements, and the same on all ranks.
std::size_t chunk_bytes(Team& team, const Call& call) {
  const std::size_t each = collective_chunk_bytes(team.size(), team.transport().node_count() == 1);
  return std::max(each - (each % call.type->size_bytes), call.type->size_bytes);
}

class Transfer {
 public:
  Transfer(Team& team, const Call& call, const TransferPlan& plan)
      : team_(team), call_(call), plan_(plan), input_(plan.input), scratch_(team.scratch()) {
    longest_bytes_ = is_shared() ? input_.size() : 0;
    own_part_ = is_shared() ? input_ : Bytes();
    std::size_t offset = 0;
    std::size_t part_count = 0;
    for (const auto& [first_rank, rank_count, part_bytes] : plan.parts) {
      if (const int place = team.rank() - first_rank; place >= 0 && place < rank_count)
        own_part_ = input_.subspan(offset + (place * part_bytes), part_bytes);
      longest_bytes_ = std::max(longest_bytes_, part_bytes);
      offset += rank_count * part_bytes;
      part_count += rank_count;
    }
    if (is_worth_bundling(team, part_count, longest_bytes_)) [[unlikely]]
      bundle_ = bundle_parts(plan.parts, input_);
  }

  void run(TakeChunks take, const TakeSizes* take_sizes) {
    const bool is_long =
        longest_bytes_ > two_stage_bytes && longest_bytes_ > chunk_bytes(team_, call_);
    const Outbound whole = is_long ? Outbound{} : chunk(0, longest_bytes_);
    const Contribution contribution{whole.share, whole.combiner, whole.segments, is_long, &input_};
    team_.collective(call_, contribution, [&](const ReceivedContributions& received) {
      if (TrafficCounter* counter = team_.counter()) count_sent(*counter);
      if (received.has_more_chunks) {
        if (take_sizes != nullptr) exchange_sizes(*take_sizes);
        stream(take);
      } else {
        const auto chunks = arrivals(received.shares, received.segments, 0, longest_bytes_);
        if (take_sizes != nullptr)
          report_sizes(chunks, [](Bytes bytes) { return bytes.size(); }, *take_sizes);
        take(chunks, 0);
        clear_and_release(scratch_.arrivals);
      }
      if (plan_.afterwards != nullptr) (*plan_.afterwards)();
    });
    clear_and_release(scratch_.parts);
    clear_and_release(scratch_.segments);
  }

 private:
  [[nodiscard]] bool is_shared() const { return plan_.receivers != Receivers::none; }

  [[nodiscard]] bool has_readers() const {
    if (plan_.receivers == Receivers::root) return call_.root != team_.rank();
    if (plan_.receivers == Receivers::higher_ranks) return team_.rank() < team_.size() - 1;
    return plan_.receivers == Receivers::all;
  }

  /// Returns up to `most` bytes of `part` from `offset` on. They come from the sync's copy of the
  /// input, if it has made one.
  [[nodiscard]] Bytes slice(Bytes part, std::size_t offset, std::size_t most) const {
    if (offset >= part.size()) return {};
    return input_.subspan(part.data() - plan_.input.data() + offset,
                          std::min(most, part.size() - offset));
  }

  [[nodiscard]] Outbound chunk(std::size_t offset, std::size_t most) {
    if (!bundle_.empty()) [[unlikely]]
      return {.share = offset == 0 ? bundle_.bytes() : Bytes()};
    scratch_.segments.clear();
    for_each_part([&](int rank, Bytes bytes) {
      if (rank != team_.rank() && offset < bytes.size())
        scratch_.segments.push_back({rank, slice(bytes, offset, most)});
    });
    return {.segments = scratch_.segments,
            .share = has_readers() ? slice(plan_.input, offset, most) : Bytes{},
            .combiner = plan_.combiner};
  }

  template <class Visit>
  void for_each_part(Visit visit) const {
    ByteReader reader(plan_.input);
    for (const auto& [first_rank, rank_count, part_bytes] : plan_.parts) {
      for (int rank = first_rank; rank < first_rank + rank_count; ++rank)
        visit(rank, reader.take(part_bytes));
    }
  }

  /// Replaces each bundle by its part for this rank, and removes those that have none.
  void open_bundles(std::vector<Share>& bundles) const {
    for (Share& bundle : bundles) bundle.bytes = part_in_bundle(bundle.bytes, team_.rank());
    std::erase_if(bundles, [](const Share& part) { return part.bytes.empty(); });
  }

  /// Merges the received shares and segments in order of rank, and adds `own` unless a reduced
  /// share already includes it.
  std::span<const Share> with_own(std::span<const Share> shares, std::span<const Segment> segments,
                                  Bytes own) {
    std::vector<Share>& all = scratch_.arrivals;
    all.assign(shares.begin(), shares.end());
    if (!is_shared() && !all.empty()) [[unlikely]]
      open_bundles(all);
    const auto bundled_count = std::ssize(all);
    for (const auto& [rank, bytes] : segments) all.push_back({rank, 1, bytes});
    if (bundled_count > 0 && !segments.empty()) [[unlikely]]
      std::ranges::inplace_merge(all, all.begin() + bundled_count, {}, &Share::first_rank);
    if (own.empty()) return all;
    const int rank = team_.rank();
    const auto at = std::ranges::find_if(
        all, [&](const Share& share) { return share.first_rank + share.rank_count > rank; });
    if (at == all.end() || at->first_rank > rank) {
      all.insert(at, {rank, 1, own});
    } else if (at->rank_count == 1) {
      at->bytes = own;
    }
    return all;
  }

  std::span<const Share> arrivals(std::span<const Share> shares, std::span<const Segment> segments,
                                  std::size_t offset, std::size_t most) {
    const auto chunks = with_own(shares, segments, slice(own_part_, offset, most));
    if (TrafficCounter* counter = team_.counter()) count_received(*counter, chunks);
    if (payer_of_thread != nullptr) [[unlikely]]
      charge_for(chunks, most < longest_bytes_);
    return chunks;
  }

  /// Counts towards a rehearsal's memory what a rank of a cluster would buffer, where chunks are
  /// longer and no bundle brings other ranks' parts.
  void charge_for(std::span<const Share> chunks, bool is_chunked) const {
    RankMemory* const rank = running_rank_memory();
    if (rank == nullptr) return;
    const std::size_t full_bytes =
        std::min(longest_bytes_, collective_chunk_bytes(team_.size(), false));
    std::size_t bytes = 0;
    for (const Share& chunk : chunks) bytes += is_chunked ? full_bytes : chunk.bytes.size();
    rank->runtime.add_briefly(static_cast<std::int64_t>(bytes));
  }

  void stream(TakeChunks take) {
    const std::size_t step_bytes = chunk_bytes(team_, call_);
    bool has_more = true;
    for (std::size_t offset = 0; has_more; offset += step_bytes) {
      Outbound outbound = chunk(offset, step_bytes);
      outbound.control.flags = offset + step_bytes < longest_bytes_ ? flag::has_more_chunks : 0;
      const Inbound& inbound = team_.exchange("a long collective", outbound);
      has_more = (inbound.control.flags & flag::has_more_chunks) != 0;
      take(arrivals(inbound.shares, inbound.messages, offset, step_bytes), offset);
      clear_and_release(scratch_.arrivals);
    }
  }

  void exchange_sizes(TakeSizes take_sizes) {
    Buffer sizes;
    std::size_t part_count = 0;
    for (const PartRun& run : plan_.parts) part_count += run.rank_count;
    sizes.reserve((part_count + 1) * sizeof(std::size_t));
    const auto size_of = [&](Bytes bytes) {
      return bytes.empty() ? Bytes{} : sizes.append(bytes_of(bytes.size()));
    };
    scratch_.segments.clear();
    for_each_part([&](int rank, Bytes bytes) {
      if (rank != team_.rank() && !bytes.empty())
        scratch_.segments.push_back({rank, size_of(bytes)});
    });
    const Bytes own = size_of(own_part_);
    const Inbound& inbound = team_.exchange(
        "a long collective", {.segments = scratch_.segments, .share = is_shared() ? own : Bytes{}});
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

  void count_sent(TrafficCounter& counter) const {
    if (is_shared())
      counter.begin_shares(has_readers() ? input_.size() : 0, static_cast<bool>(plan_.combiner));
    else
      counter.kept(own_part_.size());
    for_each_part([&](int rank, Bytes bytes) { counter.sent(rank, bytes.size()); });
    if (plan_.receivers == Receivers::all) counter.sent_to_each(input_.size());
    if (plan_.receivers == Receivers::root) counter.sent(call_.root.value_or(0), input_.size());
    if (plan_.receivers != Receivers::higher_ranks) return;
    for (int rank = team_.rank() + 1; rank < team_.size(); ++rank)
      counter.sent(rank, input_.size());
  }

  void count_received(TrafficCounter& counter, std::span<const Share> chunks) const {
    if (chunks.empty() || (plan_.receivers == Receivers::root && has_readers())) return;
    if (plan_.combiner) {
      counter.received_from_each(chunks[0].bytes.size());
      return;
    }
    for (const Share& chunk : chunks) {
      if (plan_.receivers == Receivers::higher_ranks && chunk.first_rank > team_.rank()) break;
      counter.received(chunk.first_rank, chunk.bytes.size());
    }
  }

  Team& team_;
  const Call& call_;
  const TransferPlan& plan_;
  Bytes input_;
  CollectiveScratch& scratch_;
  std::size_t longest_bytes_;
  Bytes own_part_;
  Buffer bundle_;
};

}  // namespace

void transfer(Team& team, const Call& call, TransferPlan plan, TakeChunks take,
              const TakeSizes* take_sizes) {
  Transfer(team, call, plan).run(take, take_sizes);
}

void transfer_by_rendezvous(Team& team, const Call& call, Bytes input,
                            FunctionRef<void(Bytes, int, SendRecv&)> plan) {
  Transport& transport = team.transport();
  team.collective(call, {.input = &input}, [&](const ReceivedContributions&) {
    SendRecv own;
    plan(input, team.rank(), own);
    if (TrafficCounter* counter = team.counter();
        counter != nullptr && own.sent.data() != own.received.data())
      counter->kept(own.sent.size());
    std::vector<Segment> segments;
    std::vector<RecvSegment> destinations;
    // Start at the next rank, so that the ranks do not all send to the same one first.
    for (int distance = 1; distance < team.size(); ++distance) {
      const int other = (team.rank() + distance) % team.size();
      SendRecv send_recv;
      plan(input, other, send_recv);
      if (!send_recv.sent.empty()) segments.push_back({other, send_recv.sent});
      if (!send_recv.received.empty()) destinations.push_back({other, send_recv.received});
      if (TrafficCounter* counter = team.counter()) {
        counter->travels_by(Method::direct);
        counter->sent(other, send_recv.sent.size());
        counter->received(other, send_recv.received.size());
      }
    }
    // A rendezvous cannot report failures, so a rank that found a bad request in this sync
    // announces it in this exchange.
    team.exchange("a long collective");
    transport.rendezvous(segments, destinations,
                         [&] { copy_unless_in_place(own.received.data(), own.sent); });
  });
}

bool takes_two_stages(const Team& team, std::size_t size_bytes) {
  return team.size() > 2 && size_bytes >= two_stage_bytes;
}

MutableBytes block_of(MutableBytes bytes, const ElementType& type, int rank, int p) {
  const std::size_t count = bytes.size() / type.size_bytes;
  const auto first = [&](std::size_t place) {
    return ((place * (count / p)) + std::min(place, count % p)) * type.size_bytes;
  };
  return bytes.subspan(first(rank), first(rank + 1) - first(rank));
}

std::span<const PartRun> blocks_of(Team& team, Bytes bytes, const ElementType& type) {
  const std::size_t count = bytes.size() / type.size_bytes;
  const std::size_t short_bytes = count / team.size() * type.size_bytes;
  const auto long_count = static_cast<int>(count % team.size());
  std::vector<PartRun>& parts = team.scratch().parts;
  parts.clear();
  if (long_count > 0) parts.push_back({0, long_count, short_bytes + type.size_bytes});
  if (short_bytes > 0) parts.push_back({long_count, team.size() - long_count, short_bytes});
  return parts;
}

void join_blocks(Team& team, const Call& call, Bytes block, MutableBytes values,
                 Receivers receivers) {
  const PartRun to_root{call.root.value_or(0), 1, block.size()};
  const TransferPlan plan = receivers == Receivers::all
                                ? TransferPlan{.input = block, .receivers = receivers}
                                : TransferPlan{.input = block, .parts = {&to_root, 1}};
  transfer(team, call, plan, [&](std::span<const Share> chunks, std::size_t offset) {
    for (const Share& chunk : chunks) {
      copy_unless_in_place(
          block_of(values, *call.type, chunk.first_rank, team.size()).data() + offset, chunk.bytes);
    }
  });
}

void require_root(const Team& team, const Call& call, int root) {
  if (root < 0 || root >= team.size()) [[unlikely]] {
    team.throw_usage(fmt::format("{} names the root {}, but the ranks are 0..{}",
                                 call.operation.name, root, team.size() - 1),
                     &call.site);
  }
}

}  // namespace bsp::detail
