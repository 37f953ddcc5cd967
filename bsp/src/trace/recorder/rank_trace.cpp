#include "trace/recorder/rank_trace.hpp"

#include <limits>

#include "trace/recorder/mpi_library.hpp"

namespace bsp::detail::trace {
namespace {

/// The fractions of the compute that sampling footprints may add. In a rehearsal only the user's
/// patience limits it.
constexpr double budget_in_run = 0.005;
constexpr double budget_in_rehearsal = 1;

}  // namespace

RankTrace::RankTrace(const std::string& path, int rank, bool is_rehearsal, bool has_threads)
    : rank_(rank),
      file_(path),
      sampler_(file_.header(), is_rehearsal ? budget_in_rehearsal : budget_in_run),
      probe_(file_.header()),
      clock_(is_rehearsal && has_threads) {}

inline void RankTrace::stage(const Event& event, Bytes payload, Bytes more) {
  const std::size_t end = staged_bytes_ + sizeof event + payload.size() + more.size();
  if (end > staged_.size()) [[unlikely]]
    staged_.resize(2 * end);
  copy_bytes(copy_bytes(store(&staged_[std::exchange(staged_bytes_, end)], event), payload), more);
}

std::uint16_t RankTrace::define_site(std::int32_t call, std::uint64_t address,
                                     std::string_view text) {
  // Only labels that a program makes up can come to so many. Further ones take the last name.
  constexpr std::uint16_t last_site = std::numeric_limits<std::uint16_t>::max();
  if (site_count_ > last_site) return last_site;
  stage({.kind = Kind::site, .peer = call, .key = address, .bytes = text.size()},
        std::as_bytes(std::span(text)));
  return static_cast<std::uint16_t>(site_count_++);
}

void RankTrace::set_site(const std::string& description) {
  if (const auto known = runtime_sites_.find(description); known != runtime_sites_.end()) {
    site_ = known->second;
    return;
  }
  site_ = define_site(runtime_site, 0, description);
  if (runtime_sites_.size() < site_count_) runtime_sites_.emplace(description, *site_);
}

std::uint16_t RankTrace::site() {
  if (site_) return *site_;
  const std::uint64_t key = (std::bit_cast<Word>(caller_) << 10) ^ call_;
  auto& [recent_key, recent_site] = recent_sites_[(key >> 10) % recent_sites_.size()];
  if (recent_key == key) return site_.emplace(recent_site);
  const auto [place, is_new] = sites_.try_emplace(key);
  if (is_new) [[unlikely]] {
    // The return address may already belong to the next line.
    const CodeAddress code = locate_code(static_cast<const char*>(caller_) - 1);
    place->second = define_site(call_, code.address, code.module_path);
  }
  std::tie(recent_key, recent_site) = *place;
  return site_.emplace(recent_site);
}

void RankTrace::add(Event event, Bytes payload, Bytes more) {
  event.site = site();
  event.flags |= std::exchange(flags_, 0);
  if (event.has_payload()) event.bytes = payload.size() + more.size();
  if (!first_event_) first_event_ = staged_bytes_;
  stage(event, payload, more);
}

void RankTrace::add_send(int peer, std::uint64_t key, std::uint64_t bytes, std::uint8_t flags) {
  if (peer >= 0 && peer != rank_)
    add({.kind = Kind::send, .flags = flags, .peer = peer, .key = key, .bytes = bytes});
}

void RankTrace::add_receive(int peer, std::uint64_t key, std::uint8_t flags) {
  if (peer >= 0 && peer != rank_)
    add({.kind = Kind::receive, .flags = flags, .peer = peer, .key = key});
}

void RankTrace::add_transfer(int peer, std::uint64_t bytes, std::uint8_t flags) {
  if (peer >= 0 && peer != rank_ && bytes > 0)
    add({.kind = Kind::transfer, .flags = flags, .peer = peer, .bytes = bytes});
}

void RankTrace::add_collective(Group& group, int root, const CollectiveCall& call, Bytes more) {
  if (!std::exchange(group.is_defined, true)) {
    const Bytes ranks = std::as_bytes(std::span(group.ranks));
    stage({.kind = Kind::group, .key = group.key, .bytes = ranks.size()}, ranks);
  }
  add({.kind = Kind::collective, .peer = root, .key = group.key}, bytes_of(call), more);
}

void RankTrace::set_overlap(Nanoseconds compute) {
  overlap_end_ = staged_bytes_;
  overlap_ = compute;
}

void RankTrace::patch_times(std::size_t offset, Nanoseconds compute, Nanoseconds in_mpi) {
  std::memcpy(&staged_[offset + offsetof(Event, compute)], &compute, sizeof compute);
  std::memcpy(&staged_[offset + offsetof(Event, in_mpi)], &in_mpi, sizeof in_mpi);
}

bool RankTrace::commit(bool is_timed) {
  const std::optional<std::size_t> overlap_end = std::exchange(overlap_end_, std::nullopt);
  const std::optional<std::size_t> first_event = std::exchange(first_event_, std::nullopt);
  if (!first_event) return false;
  bool was_slow = false;
  if (is_timed) {
    Nanoseconds compute = clock_.take_compute();
    bool is_cold = std::exchange(has_just_switched_, false);
    if (compute >= Footprint::shortest) {
      was_slow = sampler_.note(Footprint::key_of(previous_site_, site()), compute);
      is_cold = std::exchange(is_data_cold_, false);
    }
    if (is_cold) staged_[*first_event + offsetof(Event, flags)] |= std::byte{flag::follows_switch};
    if (overlap_end && *overlap_end > *first_event && *overlap_end < staged_bytes_) {
      const Nanoseconds overlap = std::min(overlap_, compute);
      patch_times(*overlap_end, overlap, 0);
      compute -= overlap;
    }
    patch_times(*first_event, compute, clock_.take_time_in_mpi());
  }
  previous_site_ = site();
  was_slow = file_.append({staged_.data(), std::exchange(staged_bytes_, 0)}) || was_slow;
  if (was_slow && is_timed) clock_.resume();
  return true;
}

void RankTrace::note_switch() {
  has_just_switched_ = is_data_cold_ = true;
  if (probe_.note_switch()) clock_.resume();
}

Group& RankTrace::group_of(std::span<const int> ranks, std::uint64_t salt) {
  std::uint64_t key = channel_key(salt, 1);
  for (const int rank : ranks) key = channel_key(key, rank);
  const auto [place, is_new] = groups_.try_emplace(key);
  if (is_new) place->second = {key, {ranks.begin(), ranks.end()}};
  return place->second;
}

}  // namespace bsp::detail::trace
