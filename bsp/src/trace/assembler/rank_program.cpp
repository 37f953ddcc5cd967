#include "trace/assembler/rank_program.hpp"

#include <fmt/format.h>

#include "core/buffer.hpp"

namespace bsp::detail::trace {
namespace {

/// Bounds the memory for a rank that only ever receives.
constexpr std::size_t least_round_limit = 1024;
/// Bounds it for a program that opens regions and never closes them, or makes up their names.
constexpr std::size_t most_open_regions = 16;
constexpr std::size_t most_regions = 4096;

}  // namespace

RankProgram::RankProgram(int rank, std::optional<TraceReader> trace, Names& names, Groups& groups)
    : rank_(rank), trace_(std::move(trace)), names_(names), groups_(groups) {
  if (!trace_) return;
  const Header& header = trace_->header();
  for (const Footprint& sample : std::span(header.footprints).first(header.footprint_count))
    footprints_[sample.key] = sample;
}

Names::Id RankProgram::name_of(std::uint16_t site) {
  return phase_.empty() ? sites_.at(site) : names_.in_phase(sites_.at(site), phase_);
}

void RankProgram::control(int level, const std::string& name) {
  const bool is_named = !name.empty() && header()->has_named_regions;
  const std::string outer = open_regions_.empty() ? "" : open_regions_.back().path + "/";
  if (!is_named) {
    // Level 2 asks a profiler to flush its buffers.
    if (level != 2) level_ = level;
  } else if (level == 1) {
    if (open_regions_.size() < most_open_regions)
      open_regions_.push_back({outer + name, total_compute_});
  } else {
    const auto open = std::ranges::find_if(open_regions_, [&](const OpenRegion& region) {
      return ("/" + region.path).ends_with("/" + name);
    });
    for (const auto& [path, compute_before] : std::span(open, open_regions_.end())) {
      if (regions_.size() >= most_regions && !regions_.contains(path)) continue;
      RegionTotals& totals = regions_.try_emplace(path, RegionTotals{rank_, path}).first->second;
      ++totals.count;
      totals.compute_seconds += to_seconds(total_compute_ - compute_before);
    }
    open_regions_.erase(open, open_regions_.end());
  }
  phase_ = open_regions_.empty() ? "" : open_regions_.back().path;
  if (level_ != 1) phase_ += fmt::format("{}MPI_Pcontrol({})", phase_.empty() ? "" : "/", level_);
}

void RankProgram::add_work(const Event& event, const std::string& payload) {
  Work work{event.compute};
  if (const auto found = footprints_.find(Footprint::key_of(previous_site_, event.site));
      found != footprints_.end() && event.compute >= Footprint::shortest) {
    // A stretch that is much shorter than the sampled one has left most of that work out.
    const Footprint& sample = found->second;
    const double fraction = to_seconds(event.compute) / to_seconds(sample.compute);
    work.memory_bytes =
        std::round(static_cast<double>(sample.bytes) * (fraction < 0.4 ? fraction : 1));
  }
  if ((event.flags & flag::follows_switch) != 0 && cold_caches_)
    work.compute -= cold_caches_->excess_in(work);
  if (event.kind == Kind::work) {
    const auto declared = load<DeclaredWork>(text_bytes(payload).data());
    work.flops = declared.flops;
    if (declared.bytes > 0) work.memory_bytes = declared.bytes;
  }
  if (event.kind == Kind::gpu_work) {
    ByteReader reader(text_bytes(payload));
    work.gpu_wait = reader.read<Nanoseconds>();
    GpuLog log;
    log.merge(reader);
    for (const GpuWork& each : log.of(0)) work.gpu_operations = each.operations;
  }
  previous_site_ = event.site;
  total_compute_ += work.compute;
  next_.before += work;
  next_.in_mpi += event.in_mpi;
  next_.event.flags |= event.flags & (flag::follows_wait | flag::follows_test);
}

void RankProgram::absorb(const Event& event, const std::string& payload) {
  if (event.kind == Kind::site) {
    sites_.push_back(names_.of_site(event, payload));
  } else if (event.kind == Kind::ledger_lines) {
    lines_ += payload;
  } else if (event.kind == Kind::group) {
    const auto [group, is_new] = groups_.try_emplace(event.key, payload.size() / sizeof(int));
    if (!is_new) return;
    std::memcpy(group->second.data(), payload.data(), payload.size());
    std::ranges::sort(group->second);
  } else {
    add_work(event, payload);
  }
  if (event.kind == Kind::control) control(event.peer, payload);
  if (event.kind == Kind::transfer) {
    Messages& sum = transfers_[{event.peer, (event.flags & flag::is_inbound) != 0}];
    sum = {event.peer, sum.count + 1, sum.bytes + event.bytes};
  }
}

std::optional<Operation> RankProgram::read_operation() {
  if (!trace_) return std::nullopt;
  TraceReader& trace = *trace_;
  while (const std::optional<Event> event = trace.next()) {
    absorb(*event, trace.payload());
    const Kind kind = event->kind;
    const bool carries_transfers = kind == Kind::collective ||
                                   (kind == Kind::flush && !transfers_.empty()) ||
                                   (kind == Kind::send && (event->flags & flag::is_signal) != 0);
    if (kind != Kind::send && kind != Kind::receive && !carries_transfers) continue;
    Operation operation = std::exchange(next_, {});
    const std::uint8_t earlier_flags = std::exchange(operation.event, *event).flags;
    operation.event.flags |= earlier_flags;
    operation.name = name_of(event->site);
    if (kind == Kind::collective) operation.payload = trace.payload();
    if (carries_transfers) {
      for (const auto& [key, messages] : std::exchange(transfers_, {}))
        operation.transfers.push_back({messages, key.second});
    }
    return operation;
  }
  return std::nullopt;
}

bool RankProgram::begins_round(const Operation& operation) {
  const Kind kind = operation.event.kind;
  const Kind last = round_.back().event.kind;
  const auto is_message = [](Kind each) { return each == Kind::send || each == Kind::receive; };
  if (!is_message(kind) || !is_message(last)) return true;
  if (round_.size() >= least_round_limit + (4 * static_cast<std::size_t>(header()->p))) return true;
  if (kind == Kind::receive) return false;
  if (last == Kind::receive) return true;
  // The head of a pipeline only ever sends. Its round ends where it repeats a completed send.
  if ((operation.event.flags & flag::follows_wait) != 0) {
    for (; completed_count_ < round_.size(); ++completed_count_)
      completed_sends_.emplace(round_[completed_count_].event.site,
                               round_[completed_count_].event.peer);
  }
  return completed_sends_.contains({operation.event.site, operation.event.peer});
}

bool RankProgram::next_round() {
  Work left_over;
  Nanoseconds in_mpi = 0;
  for (const Operation& operation : round_) {
    left_over += operation.before;
    in_mpi += operation.in_mpi;
  }
  round_.clear();
  completed_sends_.clear();
  charged_ = first_undone_ = completed_count_ = 0;
  std::optional<Operation> next = lookahead_ ? std::move(lookahead_) : read_operation();
  while (next && (round_.empty() || !begins_round(*next))) {
    round_.push_back(std::move(*next));
    next = read_operation();
  }
  lookahead_ = std::move(next);
  undone_count_ = round_.size();
  if (round_.empty()) return false;
  round_[0].before += left_over;
  round_[0].in_mpi += in_mpi;
  return true;
}

void RankProgram::skip(std::size_t place) {
  round_[place].is_done = true;
  --undone_count_;
}

Member RankProgram::execute(std::span<const std::size_t> places) {
  Member member{rank_};
  while (first_undone_ < round_.size() && round_[first_undone_].is_done) ++first_undone_;
  const auto is_receive = [&](std::size_t place) {
    return round_[place].event.kind == Kind::receive;
  };
  const auto first_receive = std::ranges::find_if(places, is_receive);
  std::size_t end = places.empty() ? std::min(first_undone_ + 1, round_.size()) : places.back() + 1;
  if (first_receive != places.end()) {
    // What follows an earlier receive depends on it, and so belongs to a later superstep.
    for (end = first_undone_; round_[end].is_done || !is_receive(end);) ++end;
    ++end;
  }
  const bool sends = first_receive != places.begin();
  constexpr std::uint8_t serial_flags = flag::is_blocking | flag::follows_wait;
  member.is_serial = sends && first_receive != places.end() &&
                     (round_[*first_receive].event.flags & serial_flags) == serial_flags;
  for (; charged_ < end; ++charged_) {
    Operation& operation = round_[charged_];
    if (sends && charged_ > *std::prev(first_receive)) {
      member.overlap += operation.before.compute;
      member.is_tested |= (operation.event.flags & flag::follows_test) != 0;
    }
    member.work += std::exchange(operation.before, {});
  }
  for (const std::size_t place : places) {
    member.in_mpi += std::exchange(round_[place].in_mpi, 0);
    skip(place);
  }
  return member;
}

}  // namespace bsp::detail::trace
