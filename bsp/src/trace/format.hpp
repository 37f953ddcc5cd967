#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <sched.h>

#include "core/clock.hpp"
#include "cost/ledger_writer/step_summary.hpp"
#include "trace/calls.hpp"

// A trace is what one rank of an MPI program did: a Header, and then Events. It lasts only until
// the ledger is assembled, by the same build, so it is no stored format. All ranks in it are those
// of MPI_COMM_WORLD.

namespace bsp::detail::trace {

/// The folder that holds a file for each rank, named by its number.
[[nodiscard]] inline std::string folder_for(const std::string& ledger_path) {
  return ledger_path + ".trace";
}

enum class Kind : std::uint8_t {
  /// A message to `peer` was posted, or one from `peer` has arrived. Those with the same `key`
  /// match
  /// in order.
  send,
  receive,
  /// `bytes` go to `peer` in the next collective or flush, without a matching receive.
  transfer,
  /// Completes the transfers so far.
  flush,
  // These are followed by a payload of `bytes` bytes.
  /// `key` is the group. Payload: CollectiveCall, and for Role::superstep SuperstepCounts.
  collective,
  /// Payload: DeclaredWork.
  work,
  /// Payload: the time waited for the GPU, and `SuperstepTracer::Superstep::gpu_log`.
  gpu_work,
  /// MPI_Pcontrol with the level `peer`. Payload: its name, if it has one.
  control,
  /// Defines the next site. `peer` is the CallId, and `key` the address in the module. Payload: the
  /// module's path; or for a site of bsp's runtime its label, source, phase and collective, each
  /// ended by a null.
  site,
  /// Defines the group `key`. Payload: its ranks.
  group,
  /// Payload: lines for the ledger.
  ledger_lines,
};

/// The `peer` of a site that belongs to bsp's runtime.
inline constexpr std::int32_t runtime_site = -1;

namespace flag {
/// The rank has waited for something since the event before.
inline constexpr std::uint8_t follows_wait = 1;
/// It has tested in vain since then.
inline constexpr std::uint8_t follows_test = 2;
/// A send that only synchronises, and is no message of the program's.
inline constexpr std::uint8_t is_signal = 4;
/// A transfer that comes from `peer`.
inline constexpr std::uint8_t is_inbound = 8;
/// Other ranks have used the core since this one last ran the code that it has just run.
inline constexpr std::uint8_t follows_switch = 16;
/// A receive that was posted and completed in a call of its own.
inline constexpr std::uint8_t is_blocking = 32;
}  // namespace flag

struct Event {
  Kind kind{};
  std::uint8_t flags = 0;
  std::uint16_t site = 0;
  std::int32_t peer = 0;
  std::uint64_t key = 0;
  std::uint64_t bytes = 0;
  /// The time outside MPI and inside it since the event before.
  Nanoseconds compute = 0;
  Nanoseconds in_mpi = 0;

  [[nodiscard]] bool has_payload() const { return kind >= Kind::collective; }
};

/// One rank's part in a collective. `Event::peer` is the root.
struct CollectiveCall {
  /// How many collectives the group had begun before.
  std::uint64_t sequence = 0;
  /// The size of this rank's value or part.
  std::uint64_t bytes = 0;
  /// The compute since it was started, or -1 if it blocked.
  Nanoseconds overlap = -1;
  Role role{};
};

struct SuperstepCounts {
  Counts counts;
  std::uint64_t bytes_to_each = 0;
};

struct DeclaredWork {
  double flops = 0;
  double bytes = 0;
};

struct CallTotals {
  std::uint64_t count = 0;
  /// The bytes of its point-to-point sends, also of those to the rank itself.
  std::uint64_t sent_bytes = 0;
  Nanoseconds time = 0;
  /// The calls that are in no superstep, and their time.
  std::uint64_t unpriced_count = 0;
  Nanoseconds unpriced_time = 0;
  std::uint64_t any_source_count = 0;
};

/// The memory that the compute between two sites touched, and how long it took.
struct Footprint {
  /// A shorter stretch of compute is never sampled.
  static constexpr Nanoseconds shortest = 20'000;

  [[nodiscard]] static constexpr std::uint32_t key_of(std::uint16_t from, std::uint16_t to) {
    return (std::uint32_t{from} << 16) | to;
  }

  std::uint32_t key = 0;
  std::uint64_t bytes = 0;
  Nanoseconds compute = 0;
};

/// Written in place through a mapping, so that it is up to date whenever the process dies.
struct Header {
  /// Changes with the layout.
  static constexpr std::uint64_t own_magic = 0x6273'7074'7263'0002 + (std::size(calls) << 8);
  /// Where the events begin: a multiple of every page size.
  static constexpr std::size_t events_offset = std::size_t{64} << 10;

  std::uint64_t magic = own_magic;
  /// The bytes of whole events so far.
  std::uint64_t length = 0;
  std::int32_t p = 0;
  /// In a rehearsal, the ranks that ran at once. Otherwise 0.
  std::int32_t workers = 0;
  std::array<char, 128> program{};
  std::array<char, 128> host{};
  cpu_set_t cores{};
  /// Whether the second argument of MPI_Pcontrol is a name: only a call that ends a region shows
  /// it.
  bool has_named_regions = false;
  std::array<CallTotals, std::size(calls)> totals{};
  std::uint32_t footprint_count = 0;
  std::array<Footprint, 256> footprints{};
  /// In a rehearsal: how much longer so many bytes took to read after other ranks had run.
  Nanoseconds refill_time = 0;
  std::uint64_t refilled_bytes = 0;

  // Set in MPI_Finalize.
  std::uint64_t peak_bytes = 0;
  std::uint64_t data_bytes = 0;
  std::int32_t threads = 1;
  Nanoseconds helper_time = 0;
  bool is_finished = false;
};
static_assert(sizeof(Header) <= Header::events_offset);

}  // namespace bsp::detail::trace
