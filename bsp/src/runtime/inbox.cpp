#include "runtime/inbox.hpp"

#include <fmt/format.h>

#include "runtime/array_access.hpp"

namespace bsp::detail {
namespace {

[[noreturn, gnu::cold]] void throw_destroyed(const Container* container, std::uint64_t id,
                                             SectionKind kind, Route route) {
  const char* call = kind == SectionKind::reads ? "get from" : "put or send to";
  const std::string name = container != nullptr
                               ? container->name()
                               : fmt::format("container number {} of this World", id + 1);
  throw RequestFault(route.source, fmt::format("{} rank {}, which has already destroyed {}", call,
                                               route.target, name));
}

}  // namespace

void Inbox::open(const Inbound& inbound, const Outbox& outbox, bool ends_block) {
  ends_block_ = ends_block;
  reads_.clear();
  writes_.clear();
  collective_.clear();
  shares_ = inbound.shares;

  auto message = inbound.messages.begin();
  for (; message != inbound.messages.end() && message->rank < rank_; ++message)
    add_message(*message);
  for (const Outbox::Entry& entry : outbox.entries()) {
    const Stream& own = *entry.stream;
    if (own.rank() == rank_)
      add_section(rank_, own.format().kind, own.format().container_id, own.records());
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
  const bool is_read = kind == SectionKind::reads;
  if (container == nullptr || (container->is_retired() && (is_read || !ends_block_))) [[unlikely]] {
    throw_destroyed(container, container_id, kind, {source, rank_});
  }
  (is_read ? reads_ : writes_).push_back({source, container, records});
}

std::span<const Piece> Inbox::serve(Flow* flow) {
  reply_bytes_.clear();
  own_reply_.clear();
  replies_.clear();
  for (const auto& [source, array, records] : reads_) {
    if (source == rank_) {
      serve_reads(*array, records, {source, rank_}, own_reply_);
      continue;
    }
    const GatherBuffer::Mark begin = reply_bytes_.end();
    const std::size_t size_before = reply_bytes_.size();
    serve_reads(*array, records, {source, rank_}, reply_bytes_);
    replies_.push_back({source, begin, reply_bytes_.end()});
    if (flow != nullptr) flow->sent(source, reply_bytes_.size() - size_before);
  }
  reply_pieces_.clear();
  for (const auto& [rank, begin, end] : replies_)
    reply_bytes_.gather(begin, end, rank, reply_pieces_);
  return reply_pieces_;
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
  for (const auto& [stream, landings] : outbox.entries()) {
    if (landings == nullptr || landings->records().empty()) continue;
    if (stream->rank() != owner) {
      owner = stream->rank();
      reply = ByteReader(owner == rank_
                             ? own_reply_.copied().bytes()
                             : std::ranges::lower_bound(replies, owner, {}, &Piece::rank)->bytes);
    }
    land_reads(landings->records(), landings->format().element_bytes, reply);
  }
}

void Inbox::apply(Flow* flow) {
  for (const auto& [source, container, records] : writes_) {
    const std::size_t payload_bytes = container->kind >= ContainerKind::queue
                                          ? container->enqueue(source, records)
                                          : apply_writes(*container, records, {source, rank_});
    if (flow != nullptr) flow->received(source, payload_bytes);
  }
}

}  // namespace bsp::detail
