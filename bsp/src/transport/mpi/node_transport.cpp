#include "transport/mpi/node_transport.hpp"

#include <atomic>
#include <utility>

#include <sched.h>

namespace bsp::detail {
namespace {

struct Header {
  std::uint32_t sequence;
  std::uint32_t entry_count;
  Control control;
};

/// One message of a posting. It starts where the one before ends.
struct Entry {
  std::uint32_t reader : 31;  // the rank count stands for the share, which all read
  std::uint32_t by_mpi : 1;
  std::uint32_t end;
};

// A multiple of every page size in use.
constexpr std::size_t page_bytes = std::size_t{64} << 10;
constexpr int spins_before_yielding = 2000;

static_assert(std::atomic_ref<std::uint32_t>::is_always_lock_free);

std::atomic_ref<std::uint32_t> sequence_of(const std::byte* posting) {
  return std::atomic_ref(reinterpret_cast<Header*>(const_cast<std::byte*>(posting))->sequence);
}

constexpr std::size_t body_offset(std::size_t entry_count) {
  return sizeof(Header) + (entry_count * sizeof(Entry));
}

/// Room for a posting in which every message travels by MPI.
std::size_t least_room_bytes(int rank_count) {
  const auto entries = static_cast<std::size_t>(rank_count);
  return body_offset(entries) + (entries * sizeof(std::uint64_t));
}

std::size_t room_limit_bytes(int rank_count, const Limits& limits) {
  return std::max(limits.shared_bytes, least_room_bytes(rank_count));
}

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + page_bytes - 1) / page_bytes * page_bytes;
}

void pause_briefly() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

std::unique_ptr<NodeTransport> NodeTransport::create(const Communicator& node,
                                                     const Placement& placement) {
  const std::size_t half_bytes = whole_pages(room_limit_bytes(node.size(), placement.limits));
  const std::size_t least_bytes = least_room_bytes(node.size());
  auto own = SharedSegment::create(2 * half_bytes);
  const bool usable = own && own->reserve(0, least_bytes) && own->reserve(half_bytes, least_bytes);

  using Name = SharedSegment::Name;
  const Name own_name = usable ? own->name() : Name{};
  std::vector<Name> names(node.size());
  check_mpi(MPI_Allgather(own_name.data(), sizeof(Name), MPI_BYTE, names.data(), sizeof(Name),
                          MPI_BYTE, node.handle()),
            "MPI_Allgather");

  std::vector<SharedSegment> segments;
  for (int rank = 0; usable && rank < node.size(); ++rank) {
    auto segment =
        rank == node.rank() ? std::move(own) : SharedSegment::open(names[rank], 2 * half_bytes);
    if (segment) segments.push_back(std::move(*segment));
  }
  int all_mapped = std::cmp_equal(segments.size(), node.size()) ? 1 : 0;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &all_mapped, 1, MPI_INT, MPI_MIN, node.handle()),
            "MPI_Allreduce");
  if (all_mapped == 0) return nullptr;
  segments[node.rank()].unlink();
  return std::make_unique<NodeTransport>(node, placement, std::move(segments));
}

NodeTransport::NodeTransport(const Communicator& node, const Placement& placement,
                             std::vector<SharedSegment> segments)
    : MpiTransport(node, placement),
      segments_(std::move(segments)),
      half_bytes_(whole_pages(room_limit_bytes(size(), placement.limits))),
      reserved_bytes_{least_room_bytes(size()), least_room_bytes(size())},
      reserve_limit_bytes_(room_limit_bytes(size(), placement.limits)),
      requests_(node, placement.limits.message_bytes) {}

std::byte* NodeTransport::posting_of(int writer) const {
  return segments_[writer].data() + ((sequence_ % 2) * half_bytes_);
}

void NodeTransport::post(const Outbound& outbound) {
  std::uint32_t entry_count = outbound.share.empty() ? 0 : 1;
  for_each_message(outbound.pieces, [&](int, auto) { ++entry_count; });
  const std::size_t wanted_bytes =
      body_offset(entry_count) + total_bytes(outbound.pieces) + outbound.share.size();

  overflow_.clear();
  ++sequence_;
  std::byte* posting = posting_of(rank());
  if (entry_count > 0 && wanted_bytes <= cache_line_bytes) {
    // Readers are polling this line and would take it away between scattered stores.
    alignas(Header) std::array<std::byte, cache_line_bytes> line;
    write_body(line.data(), outbound, entry_count, line.size());
    std::memcpy(posting + sizeof(Header), &line[sizeof(Header)], line.size() - sizeof(Header));
  } else if (entry_count > 0) {
    write_body(posting, outbound, entry_count, make_room(wanted_bytes));
  }
  auto* header = reinterpret_cast<Header*>(posting);
  header->entry_count = entry_count;
  header->control = outbound.control;
  sequence_of(posting).store(sequence_, std::memory_order_release);

  Inbound& inbound = writable_inbound();
  inbound.control = outbound.control;
  inbound.messages.clear();
  inbound.shares.clear();
  next_writer_ = 0;
}

std::size_t NodeTransport::make_room(std::size_t wanted_bytes) {
  std::size_t& reserved = reserved_bytes_[sequence_ % 2];
  if (wanted_bytes > reserved && reserved < reserve_limit_bytes_) [[unlikely]] {
    const std::size_t target = std::min(whole_pages(wanted_bytes), reserve_limit_bytes_);
    if (segments_[rank()].reserve(((sequence_ % 2) * half_bytes_) + reserved, target - reserved)) {
      reserved = target;
    } else {
      reserve_limit_bytes_ = target / 2;
    }
  }
  return reserved;
}

void NodeTransport::write_body(std::byte* posting, const Outbound& outbound,
                               std::size_t entry_count, std::size_t room_bytes) {
  std::byte* directory = posting + sizeof(Header);
  std::byte* end = posting + body_offset(entry_count);
  const bool all_fit =
      body_offset(entry_count) + total_bytes(outbound.pieces) + outbound.share.size() <= room_bytes;

  const auto write_message = [&](int reader, std::span<const Piece> pieces) {
    const std::uint64_t size_bytes = total_bytes(pieces);
    const std::size_t kept_for_lengths = --entry_count * sizeof(std::uint64_t);
    const bool fits = all_fit || (end - posting) + size_bytes + kept_for_lengths <= room_bytes;
    if (fits) {
      for (const Piece& piece : pieces) end = copy_bytes(end, piece.bytes);
    } else {
      end = store(end, size_bytes);
      send_by_mpi(reader, pieces);
    }
    directory = store(directory, Entry{static_cast<std::uint32_t>(reader) & 0x7fffffffU, !fits,
                                       static_cast<std::uint32_t>(end - posting)});
  };
  for_each_message(outbound.pieces, write_message);
  if (!outbound.share.empty()) write_message(size(), std::array{Piece{size(), outbound.share}});
}

void NodeTransport::send_by_mpi(int reader, std::span<const Piece> pieces) {
  Bytes message = pieces[0].bytes;
  if (pieces.size() > 1) {
    Buffer& joined = overflow_.emplace_back();
    joined.reserve(total_bytes(pieces));
    for (const Piece& piece : pieces) joined.append(piece.bytes);
    message = joined.bytes();
  }
  if (reader < size()) {
    requests_.send(message, reader, Tag::payload);
  } else {
    for (int rank = 0; rank < size(); ++rank) requests_.send(message, rank, Tag::share);
  }
}

bool NodeTransport::meet(Wait wait) {
  for (; next_writer_ < size(); ++next_writer_) {
    if (next_writer_ != rank() && !await(posting_of(next_writer_), wait)) return false;
    read_posting(next_writer_);
  }
  return true;
}

bool NodeTransport::await(const std::byte* posting, Wait wait) const {
  int spins = wait == Wait::poll || placement().crowded ? 0 : spins_before_yielding;
  while (sequence_of(posting).load(std::memory_order_acquire) != sequence_) {
    if (spins > 0) {
      --spins;
      pause_briefly();
      continue;
    }
    // The rank that we wait for may itself be waiting for MPI to move a message of ours, or of
    // the host application's.
    int found = 0;
    check_mpi(MPI_Iprobe(rank(), static_cast<int>(Tag::never_sent), communicator().handle(), &found,
                         MPI_STATUS_IGNORE),
              "MPI_Iprobe");
    if (wait == Wait::poll) return false;
    sched_yield();
  }
  return true;
}

void NodeTransport::read_posting(int writer) {
  const std::byte* posting = posting_of(writer);
  const auto* header = reinterpret_cast<const Header*>(posting);
  Inbound& inbound = writable_inbound();
  inbound.control.merge(header->control);
  if (header->entry_count == 0) return;

  const std::span directory(reinterpret_cast<const Entry*>(header + 1), header->entry_count);
  const auto contents = [&](const Entry& entry, Tag tag) -> Bytes {
    const std::size_t begin =
        &entry == directory.data() ? body_offset(directory.size()) : (&entry - 1)->end;
    if (entry.by_mpi) return receive_by_mpi(writer, tag, load<std::uint64_t>(posting + begin));
    return {posting + begin, posting + entry.end};
  };
  const auto reader_of = [](const Entry& entry) { return static_cast<int>(entry.reader); };

  const auto mine = std::ranges::lower_bound(directory, rank(), {}, reader_of);
  if (mine != directory.end() && reader_of(*mine) == rank()) {
    inbound.messages.push_back({writer, contents(*mine, Tag::payload)});
  }
  if (reader_of(directory.back()) == size()) {
    inbound.shares.push_back({writer, 1, contents(directory.back(), Tag::share)});
  }
}

Bytes NodeTransport::receive_by_mpi(int writer, Tag tag, std::size_t size_bytes) {
  Buffer& buffer = overflow_.emplace_back();
  buffer.resize(size_bytes);
  requests_.receive(buffer.bytes(), writer, tag);
  return buffer.bytes();
}

bool NodeTransport::collect(Wait wait) {
  return requests_.complete(wait);
}

}  // namespace bsp::detail
