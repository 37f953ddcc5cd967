#include "runtime/inbox.hpp"

#include <fmt/format.h>

#include "runtime/array_access.hpp"
#include "runtime/checker.hpp"

namespace bsp::detail {
namespace {

std::size_t reply_bytes_of(const Section& reads) {
  return load<std::uint64_t>(reads.records.last(sizeof(std::uint64_t)).data());
}

Bytes requests_of(const Section& reads) {
  return reads.records.first(reads.records.size() - sizeof(std::uint64_t));
}

}  // namespace

void Inbox::open(const Inbound& inbound, const Outbox& outbox, std::optional<Leftovers> block_end) {
  block_end_ = block_end;
  reached_vars_.clear();
  reads_.clear();
  writes_.clear();
  collective_.clear();
  shares_ = inbound.shares;

  auto message = inbound.messages.begin();
  for (; message != inbound.messages.end() && message->rank < rank_; ++message)
    add_message(*message);
  for (const Stream* own : outbox.streams()) {
    if (own->rank() == rank_)
      add_section(rank_, own->format().kind, own->format().container_id, own->records());
  }
  for (; message != inbound.messages.end(); ++message) add_message(*message);
}

inline void Inbox::add_message(const Piece& message) {
  for (ByteReader reader(message.bytes); !reader.done();) {
    const auto header = reader.read<SectionHeader>();
    add_section(message.rank, header.kind(), header.container_id, reader.take(header.size_bytes()));
  }
}

inline void Inbox::add_section(int source, SectionKind kind, std::uint64_t container_id,
                               Bytes records) {
  if (kind == SectionKind::collective) {
    collective_.push_back({source, records});
    return;
  }
  Container* container = registry_.find(container_id);
  if (container == nullptr || container->is_retired() || kind == SectionKind::dropped_writes)
      [[unlikely]] {
    require_harmless(source, kind, container_id);
    if (kind == SectionKind::dropped_writes) return;
  }
  (kind == SectionKind::reads ? reads_ : writes_).push_back({source, container, kind, records});
}

void Inbox::require_harmless(int source, SectionKind kind, std::uint64_t container_id) const {
  const Container* container = registry_.find(container_id);
  if (container == nullptr || kind == SectionKind::reads || !block_end_) {
    throw RequestFault(
        source, fmt::format("{} rank {}, which has already destroyed {}",
                            kind == SectionKind::reads ? "get from" : "put or send to", rank_,
                            container != nullptr ? container->name()
                                                 : fmt::format("container number {} of this World",
                                                               container_id + 1)));
  }
  if (block_end_ == Leftovers::are_dropped ||
      (container->is_retired() && !container->has_left_callers_memory))
    return;
  throw RequestFault(
      source, fmt::format("a put to rank {} would be lost, since the block has destroyed {} before "
                          "its last superstep ended; sync before the block returns",
                          rank_, container->name()));
}

void Inbox::check_for_conflicts() const {
  std::vector<Section> reads = reads_;
  for (Section& section : reads) section.records = requests_of(section);
  require_no_conflicts(reads, writes_, rank_);
}

void Inbox::fetch_foreign() const {
  std::vector<ForeignMemory*> awaited;
  std::vector<Range> ranges;
  const auto fetch = [&](const Section& section) {
    ForeignMemory* home = section.container->foreign;
    if (home == nullptr) return;
    ranges.clear();
    const Route route{section.source, rank_};
    if (section.kind == SectionKind::reads) {
      for_each_read(*section.container, requests_of(section), route,
                    [&](Form, Range range) { ranges.push_back(range); });
    } else {
      for_each_write(*section.container, section.records, route, [&](Form form, Range range) {
        if (form == Form::accumulate_range) ranges.push_back(range);
      });
    }
    if (ranges.empty()) return;
    home->will_read(ranges);
    awaited.push_back(home);
  };
  std::ranges::for_each(reads_, fetch);
  std::ranges::for_each(writes_, fetch);
  for (ForeignMemory* home : awaited) home->await_reads();
}

void Inbox::report_foreign() const {
  std::vector<Range> ranges;
  for (const auto& [source, array, kind, records] : writes_) {
    if (array->foreign == nullptr) continue;
    ranges.clear();
    for_each_write(*array, records, {source, rank_},
                   [&](Form, Range range) { ranges.push_back(range); });
    array->foreign->was_written(ranges);
  }
}

std::span<const Piece> Inbox::serve(Transport& transport, Flow* flow) {
  std::size_t own_bytes = 0;
  std::size_t others_bytes = 0;
  std::size_t reader_count = 0;
  int last_reader = rank_;
  for (const Section& section : reads_) {
    const std::size_t size_bytes = reply_bytes_of(section);
    (section.source == rank_ ? own_bytes : others_bytes) += size_bytes;
    if (section.source != rank_ && size_bytes > 0 &&
        std::exchange(last_reader, section.source) != section.source)
      ++reader_count;
  }
  own_reply_.clear();
  reply_bytes_.clear();
  std::byte* own = own_reply_.extend(own_bytes);
  std::byte* others = transport.room_for_next(reader_count, others_bytes);
  if (others == nullptr) others = reply_bytes_.extend(others_bytes);

  replies_.clear();
  direct_replies_.clear();
  for (const Section& section : reads_) {
    const int source = section.source;
    std::byte*& end = source == rank_ ? own : others;
    const std::byte* begin = end;
    end = serve_reads(*section.container, requests_of(section), {source, rank_}, end,
                      direct_replies_);
    if (source != rank_ && end != begin) replies_.push_back({source, {begin, end}});
  }
  if (flow != nullptr) {
    for (const auto& [rank, bytes] : replies_) flow->sent(rank, bytes.size());
    for (const auto& [rank, bytes] : direct_replies_) flow->sent(rank, bytes.size());
  }
  return replies_;
}

void Inbox::hold() {
  held_shares_.assign(shares_.begin(), shares_.end());
  shares_ = held_shares_;
  const auto for_each_borrowed = [&](auto visit) {
    for (Section& section : writes_) {
      if (section.source != rank_) visit(section.records);
    }
    for (Piece& piece : collective_) visit(piece.bytes);
    for (Share& share : held_shares_) visit(share.bytes);
  };
  std::size_t size_bytes = 0;
  for_each_borrowed([&](const Bytes& bytes) { size_bytes += bytes.size(); });
  held_.clear();
  held_.reserve(size_bytes);
  for_each_borrowed([&](Bytes& bytes) { bytes = held_.append(bytes); });
}

void Inbox::land(std::span<const Piece> replies, const Outbox& outbox) const {
  ByteReader reply({});
  int owner = -1;
  for (const Stream* stream : outbox.streams()) {
    if (!stream->is_reading() || stream->landings().empty()) continue;
    if (stream->rank() != owner) {
      owner = stream->rank();
      reply = ByteReader(owner == rank_
                             ? Bytes(own_reply_.bytes())
                             : std::ranges::lower_bound(replies, owner, {}, &Piece::rank)->bytes);
    }
    land_reads(stream->landings(), stream->format().element_bytes, reply);
  }
}

void Inbox::apply(Flow* flow) {
  std::span<const Landing> moved = direct_writes_.landings();
  for (auto [source, container, kind, records] : writes_) {
    if (kind == SectionKind::direct_messages)
      records = std::exchange(moved, moved.subspan(1))[0].bytes;
    const bool is_queue = container->kind >= ContainerKind::queue;
    const std::size_t payload_bytes =
        is_queue ? container->enqueue(source, records)
                 : apply_writes(*container, records, {source, rank_}, moved);
    if (is_queue) registry_.note_arrival(*container);
    if (container->kind == ContainerKind::encoded_var) reached_vars_.push_back(container);
    if (flow != nullptr) flow->received(source, payload_bytes);
  }
}

void Inbox::trim() {
  trim_all({&reply_bytes_, &own_reply_, &held_});
  direct_writes_.trim();
}

}  // namespace bsp::detail
