#pragma once

#include <cstdint>
#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

// The wire format of the envelopes and shares that the barrier between nodes carries.

namespace bsp::detail {

/// Announces data from one rank to another. The data is either a short message enclosed right after
/// the header, or one fragment that is sent as a separate MPI message.
struct Envelope {
  struct Header {
    std::int32_t source;
    std::int32_t target;
    std::uint64_t size_bytes : 63;
    std::uint64_t is_enclosed : 1;
  };

  Header header;
  Bytes whole;  // the header and what it encloses

  [[nodiscard]] Bytes enclosed() const { return whole.subspan(sizeof(Header)); }
};

inline void push_envelope(Buffer& out, int source, int target, std::size_t size_bytes,
                          bool is_enclosed) {
  out.push(Envelope::Header{source, target, size_bytes & (~std::uint64_t{0} >> 1), is_enclosed});
}

template <class Visit>
void for_each_envelope(Bytes envelopes, Visit visit) {
  for (ByteReader reader(envelopes); !reader.done();) {
    const auto header = load<Envelope::Header>(reader.rest().data());
    visit(Envelope{header,
                   reader.take(sizeof header + (header.is_enclosed ? header.size_bytes : 0))});
  }
}

struct ShareHeader {
  std::int32_t first_rank;
  std::int32_t rank_count;
  std::uint64_t size_bytes;
};

inline void push_share(Buffer& out, const Share& share) {
  out.push(ShareHeader{share.first_rank, share.rank_count, share.bytes.size()});
  out.append(share.bytes);
}

/// Appends to `shares` views of the ones in `packed`.
inline void unpack_shares(Bytes packed, std::vector<Share>& shares) {
  for (ByteReader reader(packed); !reader.done();) {
    const auto header = reader.read<ShareHeader>();
    shares.push_back({header.first_rank, header.rank_count, reader.take(header.size_bytes)});
  }
}

}  // namespace bsp::detail
