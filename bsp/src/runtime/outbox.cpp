#include "runtime/outbox.hpp"

#include <algorithm>

namespace bsp::detail {
namespace {

void close(const Outbox::Entry& entry) {
  entry.stream->close();
  if (entry.landings != nullptr) entry.landings->close();
}

}  // namespace

Stream& Outbox::writes_to(Container& container, int rank) {
  Stream& stream = container.write_streams.stream_to(rank, container.endpoint->writes);
  const bool is_new = !stream.is_open();
  stream.reserve(0);
  if (is_new) entries_.push_back({&stream, nullptr});
  return stream;
}

Outbox::Entry Outbox::reads_from(Container& container, int rank) {
  const Entry entry{&container.read_streams.stream_to(rank, container.endpoint->reads),
                    &container.landing_streams.stream_to(rank, container.endpoint->landings)};
  const bool is_new = !entry.stream->is_open();
  entry.landings->reserve(sizeof(void*) + sizeof(LongLanding));
  entry.stream->reserve(sizeof(RecordTag) + sizeof(Range));
  if (is_new) entries_.push_back(entry);
  return entry;
}

void Outbox::drop_dangling(const Registry& registry) {
  std::erase_if(entries_, [&](const Entry& entry) {
    const bool dangles = (entry.landings != nullptr || entry.stream->has_splices()) &&
                         registry.find(entry.stream->format().container_id)->is_retired();
    if (dangles) close(entry);
    return dangles;
  });
}

std::span<const Piece> Outbox::seal(std::span<const Piece> collective) {
  pieces_.clear();
  reads_remotely_ = false;
  const auto rank_of = [](const Entry& entry) { return entry.stream->rank(); };
  if (entries_.size() > 1 && !std::ranges::is_sorted(entries_, {}, rank_of))
    std::ranges::stable_sort(entries_, {}, rank_of);

  for (const auto& [stream, landings] : entries_) {
    stream->seal();
    if (landings != nullptr) landings->seal();
    if (stream->rank() == rank_) continue;
    stream->gather(pieces_);
    reads_remotely_ |= landings != nullptr;
  }
  if (!collective.empty()) add_collective(collective);
  return pieces_;
}

void Outbox::add_collective(std::span<const Piece> collective) {
  const auto stream_pieces = std::ssize(pieces_);
  collective_headers_.clear();
  collective_headers_.reserve(collective.size() * sizeof(SectionHeader));
  for (const Piece& piece : collective) {
    const SectionHeader header(0, SectionKind::collective, piece.bytes.size());
    pieces_.push_back({piece.rank, collective_headers_.append(bytes_of(header))});
    pieces_.push_back(piece);
  }
  std::ranges::inplace_merge(pieces_, pieces_.begin() + stream_pieces, {}, &Piece::rank);
}

void Outbox::count(Flow& flow) const {
  for (const auto& [stream, landings] : entries_) {
    flow.requested(stream->rank(), stream->requests());
    if (landings != nullptr) {
      flow.received(stream->rank(), stream->payload_bytes());
    } else {
      flow.sent(stream->rank(), stream->payload_bytes());
    }
  }
}

void Outbox::clear() {
  for (const Entry& entry : entries_) close(entry);
  entries_.clear();
}

}  // namespace bsp::detail
