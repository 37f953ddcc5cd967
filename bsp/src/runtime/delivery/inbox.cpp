#include "runtime/delivery/inbox.hpp"

#include <fmt/format.h>

#include "runtime/delivery/array_access.hpp"
#include "runtime/delivery/conflict_check.hpp"

namespace bsp::detail {
namespace {

/// A section of reads ends with the size of its reply.
std::size_t reply_bytes_of(const Section& reads) {
  return load<std::uint64_t>(reads.records.last(sizeof(std::uint64_t)).data());
}

Bytes requests_of(const Section& reads) {
  return reads.records.first(reads.records.size() - sizeof(std::uint64_t));
}

}  // namespace

void Inbox::open(const Inbound& inbound, const Outbox& outbox,
                 std::optional<DanglingRequests> block_end) {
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

inline void Inbox::add_message(const Segment& message) {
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
  if (block_end_ == DanglingRequests::are_dropped ||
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

void Inbox::fetch_from_device() const {
  std::vector<DeviceResident*> awaited;
  std::vector<Range> ranges;
  const auto fetch = [&](const Section& section) {
    DeviceResident* home = section.container->on_device;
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
  for (DeviceResident* home : awaited) home->await_reads();
}

void Inbox::report_to_device() const {
  std::vector<Range> ranges;
  for (const auto& [source, array, kind, records] : writes_) {
    if (array->on_device == nullptr) continue;
    ranges.clear();
    for_each_write(*array, records, {source, rank_},
                   [&](Form, Range range) { ranges.push_back(range); });
    array->on_device->was_written(ranges);
  }
}

std::span<const Segment> Inbox::serve_gets(Transport& transport, TrafficCounter* counter) {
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
  std::byte* others = transport.next_send_buffer(reader_count, others_bytes);
  if (others == nullptr) others = reply_bytes_.extend(others_bytes);

  replies_.clear();
  direct_replies_.clear();
  for (const Section& section : reads_) {
    const int source = section.source;
    std::byte*& end = source == rank_ ? own : others;
    const std::byte* begin = end;
    end = read_from_array(*section.container, requests_of(section), {source, rank_}, end,
                          direct_replies_);
    if (source != rank_ && end != begin) replies_.push_back({source, {begin, end}});
  }
  if (counter != nullptr) {
    for (const auto& [rank, bytes] : replies_) counter->sent(rank, bytes.size());
    for (const auto& [rank, bytes] : direct_replies_) counter->sent(rank, bytes.size());
  }
  return replies_;
}

void Inbox::copy_out_of_transport() {
  held_shares_.assign(shares_.begin(), shares_.end());
  shares_ = held_shares_;
  const auto for_each_borrowed = [&](auto visit) {
    for (Section& section : writes_) {
      if (section.source != rank_) visit(section.records);
    }
    for (Segment& segment : collective_) visit(segment.bytes);
    for (Share& share : held_shares_) visit(share.bytes);
  };
  std::size_t size_bytes = 0;
  for_each_borrowed([&](const Bytes& bytes) { size_bytes += bytes.size(); });
  held_.clear();
  held_.reserve(size_bytes);
  for_each_borrowed([&](Bytes& bytes) { bytes = held_.append(bytes); });
}

void Inbox::store_replies(std::span<const Segment> replies, const Outbox& outbox) const {
  ByteReader reply({});
  int owner = -1;
  for (const Stream* stream : outbox.streams()) {
    if (!stream->is_reading() || stream->destinations().empty()) continue;
    if (stream->rank() != owner) {
      owner = stream->rank();
      reply = ByteReader(owner == rank_
                             ? Bytes(own_reply_.bytes())
                             : std::ranges::lower_bound(replies, owner, {}, &Segment::rank)->bytes);
    }
    store_get_results(stream->destinations(), stream->format().element_bytes, reply);
  }
}

void Inbox::apply_writes(TrafficCounter* counter) {
  std::span<const RecvSegment> rendezvous_segments = direct_writes_.destinations();
  for (auto [source, container, kind, records] : writes_) {
    if (kind == SectionKind::direct_messages)
      records = std::exchange(rendezvous_segments, rendezvous_segments.subspan(1))[0].bytes;
    const bool is_queue = container->kind >= ContainerKind::queue;
    const std::size_t payload_bytes =
        is_queue ? container->enqueue(source, records)
                 : write_to_array(*container, records, {source, rank_}, rendezvous_segments);
    if (is_queue) registry_.note_arrival(*container);
    if (container->kind == ContainerKind::encoded_var) reached_vars_.push_back(container);
    if (counter != nullptr) counter->received(source, payload_bytes);
  }
}

void Inbox::trim() {
  trim_all({&reply_bytes_, &own_reply_, &held_});
  direct_writes_.trim();
}

}  // namespace bsp::detail
