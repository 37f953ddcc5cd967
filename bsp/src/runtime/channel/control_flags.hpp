#pragma once

#include <cstdint>

#include "transport/transport.hpp"

// Every bit that the runtime sets in Control::flags. An exchange ORs the flags of all its ranks, so
// each bit reads "some rank ...", and all ranks take the same decision from it.

namespace bsp::detail {
namespace flag {

/// Has a get from another rank, or any get of a Var that must be serialized.
inline constexpr std::uint32_t has_gets = Control::mismatch << 1;
/// Has a put or messages whose payload follows by rendezvous.
inline constexpr std::uint32_t has_direct_writes = Control::mismatch << 2;
/// Has a get of a Var that must be serialized. The replies take an exchange of their own.
inline constexpr std::uint32_t has_encoded_gets = Control::mismatch << 3;
/// Has more data for this collective than this exchange carries.
inline constexpr std::uint32_t has_more_chunks = Control::mismatch << 4;
/// Wants the records written to the ledger after this superstep.
inline constexpr std::uint32_t wants_flush = Control::mismatch << 5;
/// Comes from a group's sync, so the ranks have not all started this superstep together.
inline constexpr std::uint32_t comes_from_group = Control::mismatch << 6;
/// Has sent watchdog queries, which must be received before their communicator is freed.
inline constexpr std::uint32_t has_surveyed = Control::mismatch << 7;
/// Has no idle transport for a block on some of the ranks, so all have to make one.
inline constexpr std::uint32_t lacks_transport = Control::mismatch << 8;
/// Has opened a real GPU.
inline constexpr std::uint32_t has_gpu = Control::mismatch << 9;

}  // namespace flag

/// Whether a sync needs a second exchange: to carry the replies to gets, or to show that no rank
/// has found a bad request before payloads move by rendezvous, in which no failure could be
/// reported.
[[nodiscard]] constexpr bool needs_second_exchange(std::uint32_t flags) {
  return (flags & (flag::has_gets | flag::has_direct_writes)) != 0;
}

}  // namespace bsp::detail
