#include "runtime/requests/outbox.hpp"

#include <algorithm>

#include "core/memory/memory_scope.hpp"

namespace bsp::detail {

Stream& Outbox::prepare(Stream& stream) {
  if (stream.is_open()) {
    stream.reserve(0);
  } else {
    const RuntimeMemory for_runtime;
    // Reserve first: if push_back threw, the open stream would be unlisted and lose its requests.
    if (streams_.size() == streams_.capacity()) streams_.reserve((2 * streams_.size()) + 8);
    stream.open(memory_);
    streams_.push_back(&stream);
  }
  return stream;
}

void Outbox::put_directly(Stream& stream, Range range, Bytes values) {
  stream.reserve(long_header_bytes);
  direct_writes_.issued.emplace_back(&stream, Segment{stream.rank(), values});
  stream.append_direct(range);
}

void Outbox::get_directly(Stream& stream, Range range, MutableBytes into) {
  stream.reserve(long_header_bytes);
  direct_reads_.issued.emplace_back(&stream, RecvSegment{stream.rank(), into});
  stream.append_direct(range);
}

template <class Message>
void Outbox::DirectList<Message>::sort() {
  std::ranges::stable_sort(issued, {}, [](const auto& item) { return item.first->open_order(); });
  for (const auto& [stream, message] : issued) sorted.push_back(message);
}

template <class Message>
bool Outbox::DirectList<Message>::drop(const Stream* stream) {
  return std::erase_if(issued, [&](const auto& item) { return item.first == stream; }) > 0;
}

void Outbox::drop_dangling(const Registry& registry, bool tells_targets) {
  std::erase_if(streams_, [&](Stream* stream) {
    if (!registry.find(stream->format().container_id)->is_retired()) return false;
    direct_reads_.drop(stream);
    if (!direct_writes_.drop(stream) && !stream->is_reading() && !stream->has_splices())
      return false;
    stream->close();
    if (stream->is_reading() || !tells_targets) return true;
    stream->open(memory_);
    stream->mark_as_dropped();
    return false;
  });
}

std::span<const Segment> Outbox::seal(std::span<const Segment> collective, SyncMode mode) {
  segments_.clear();
  reads_remotely_ = has_own_ = false;
  if (streams_.size() > 1 && !std::ranges::is_sorted(streams_, {}, &Stream::rank)) {
    std::ranges::sort(streams_, {}, [](const Stream* stream) {
      return std::pair(stream->rank(), stream->open_order());
    });
  }
  for (Stream* stream : streams_) {
    if (mode == SyncMode::split && stream->has_splices()) stream->copy_splices();
    stream->seal();
    const int rank = stream->rank();
    has_own_ |= rank == rank_;
    if (rank == rank_) continue;
    reads_remotely_ |= stream->is_reading();
    if (stream->format().kind == SectionKind::messages && mode == SyncMode::blocking &&
        goes_directly(rank, stream->records())) {
      segments_.push_back({rank, stream->direct_header()});
      direct_writes_.issued.emplace_back(stream, Segment{rank, stream->records()});
    } else {
      stream->gather(segments_);
    }
  }
  if (!direct_writes_.issued.empty()) direct_writes_.sort();
  if (!direct_reads_.issued.empty()) direct_reads_.sort();
  if (!collective.empty()) add_collective(collective);
  return segments_;
}

void Outbox::detach_streams() {
  detached_.clear();
  detached_.reserve(streams_.size());
  for (Stream*& stream : streams_) {
    DetachedStream& copy = detached_.emplace_back(*stream, stream->tail());
    copy.stream.attach(copy.tail);
    std::exchange(stream, &copy.stream)->close();
  }
}

void Outbox::add_collective(std::span<const Segment> collective) {
  const auto stream_segments = std::ssize(segments_);
  collective_headers_.clear();
  collective_headers_.reserve(collective.size() * sizeof(SectionHeader));
  for (const Segment& segment : collective) {
    const SectionHeader header(0, SectionKind::collective, segment.bytes.size());
    segments_.push_back({segment.rank, collective_headers_.append(bytes_of(header))});
    segments_.push_back(segment);
  }
  std::ranges::inplace_merge(segments_, segments_.begin() + stream_segments, {}, &Segment::rank);
}

void Outbox::count(TrafficCounter& counter) const {
  if (!direct_writes().empty() || !direct_reads().empty()) counter.travels_by(Method::direct);
  for (const Stream* stream : streams_) {
    if (stream->rank() != rank_)
      counter.travels_by(stream->is_reading() ? Method::gets : Method::requests);
    counter.requested(stream->rank(), stream->requests());
    if (stream->is_reading()) {
      counter.received(stream->rank(), stream->payload_bytes());
    } else {
      counter.sent(stream->rank(), stream->payload_bytes());
    }
  }
}

void Outbox::clear() {
  for (Stream* stream : streams_) stream->close();
  streams_.clear();
  direct_writes_.clear();
  direct_reads_.clear();
  memory_.reclaim();
}

}  // namespace bsp::detail
