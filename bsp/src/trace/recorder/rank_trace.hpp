#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "trace/recorder/trace_file.hpp"
#include "trace/timing/call_clock.hpp"
#include "trace/timing/cold_cache_probe.hpp"
#include "trace/timing/footprint_sampler.hpp"

namespace bsp::detail::trace {

/// Ranks of MPI_COMM_WORLD, in the order of a communicator.
struct Group {
  /// A hash of `ranks`, so all its members arrive at the same without a message. Duplicates of a
  /// communicator share it.
  std::uint64_t key = 0;
  std::vector<int> ranks;
  std::uint64_t collective_count = 0;
  bool is_defined = false;
};

/// Turns what the calls of one rank did into the events of its trace, with their sites and times.
/// For each call: `set_site`, any number of `add`, and `commit`.
class RankTrace {
 public:
  RankTrace(const std::string& path, int rank, bool is_rehearsal, bool has_threads);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] TraceFile& file() { return file_; }
  [[nodiscard]] CallClock& clock() { return clock_; }

  void set_site(CallId call, const void* caller) {
    call_ = call;
    caller_ = caller;
    site_.reset();
  }
  /// `description` is the payload of a site of bsp's runtime.
  void set_site(const std::string& description);

  /// These leave out a message to the rank itself, and one to a negative `peer`.
  void add_send(int peer, std::uint64_t key, std::uint64_t bytes, std::uint8_t flags = 0);
  void add_receive(int peer, std::uint64_t key, std::uint8_t flags = 0);
  void add_transfer(int peer, std::uint64_t bytes, std::uint8_t flags);
  void add_collective(Group& group, int root, const CollectiveCall& call, Bytes more = {});
  void add(Event event, Bytes payload = {}, Bytes more = {});
  /// Says that other ranks have had the core during the call that was just committed.
  void note_switch();
  /// Sets flags of the next event.
  void note(std::uint8_t flags) { flags_ |= flags; }
  /// The last `compute` of this call's goes to the next event to be added, and not to its first.
  void set_overlap(Nanoseconds compute);

  /// Writes the call's events, the first with the times since the last. Call it after the clock has
  /// left the call; a call that the clock has not timed takes no times. Returns whether there were
  /// any events.
  bool commit(bool is_timed = true);

  /// `salt` keeps groups of the same ranks apart. The result lasts as long as this object.
  [[nodiscard]] Group& group_of(std::span<const int> ranks, std::uint64_t salt = 0);

 private:
  [[nodiscard]] std::uint16_t site();
  [[nodiscard]] std::uint16_t define_site(std::int32_t call, std::uint64_t address,
                                          std::string_view text);
  void stage(const Event& event, Bytes payload, Bytes more = {});
  void patch_times(std::size_t offset, Nanoseconds compute, Nanoseconds in_mpi);

  int rank_;
  TraceFile file_;
  FootprintSampler sampler_;
  ColdCacheProbe probe_;
  CallClock clock_;
  /// Whether other ranks have had the core since the last event, and since the last long compute.
  bool has_just_switched_ = false;
  bool is_data_cold_ = false;

  CallId call_ = 0;
  const void* caller_ = nullptr;
  std::optional<std::uint16_t> site_;
  std::uint16_t previous_site_ = 0;
  std::uint32_t site_count_ = 0;
  /// By the caller's address and the call together, as a call through a pointer may reach several.
  std::unordered_map<std::uint64_t, std::uint16_t> sites_;
  std::array<std::pair<std::uint64_t, std::uint16_t>, 256> recent_sites_{};
  std::map<std::string, std::uint16_t> runtime_sites_;
  std::unordered_map<std::uint64_t, Group> groups_;

  std::uint8_t flags_ = 0;
  std::vector<std::byte> staged_;
  std::size_t staged_bytes_ = 0;
  /// The places in `staged_` of the first event that is no definition, and of the first after the
  /// overlap.
  std::optional<std::size_t> first_event_;
  std::optional<std::size_t> overlap_end_;
  Nanoseconds overlap_ = 0;
};

/// The key of the messages with this tag in a group.
[[nodiscard]] constexpr std::uint64_t channel_key(std::uint64_t group_key, std::int64_t tag) {
  return (group_key ^ (group_key >> 29) ^ static_cast<std::uint64_t>(tag)) * 0x9e37'79b9'7f4a'7c15;
}

}  // namespace bsp::detail::trace
