#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "trace/assembler/cold_caches.hpp"
#include "trace/assembler/trace_reader.hpp"

namespace bsp::detail::trace {

/// The ranks of each group that has had a collective, in rising order.
using Groups = std::unordered_map<std::uint64_t, std::vector<int>>;

/// Data that moves without a receive: one-sided, or as a part of a collective.
struct Transfer {
  Messages messages;
  bool is_inbound;
};

/// A send, receive, flush or collective of one rank, with the work that came before it.
struct Operation {
  Event event;
  Names::Id name = 0;
  Work before{};
  Nanoseconds in_mpi = 0;
  std::vector<Transfer> transfers{};
  /// That of a collective.
  std::string payload{};
  bool is_done = false;
};

/// Cuts one rank's trace into rounds. A round is some sends and then some receives, so none of its
/// sends depends on one of its receives; or else one collective, or one flush. Where rounds end
/// depends on the order of the calls alone, so a run's supersteps do not depend on its timing.
class RankProgram {
 public:
  /// Without a `trace` the rank has no rounds. The references must outlive this.
  RankProgram(int rank, std::optional<TraceReader> trace, Names& names, Groups& groups);

  /// Call it before the first round. See ColdCaches.
  void allow_for_cold_caches(double stream_bytes_per_second) {
    if (trace_) cold_caches_.emplace(trace_->header(), stream_bytes_per_second);
  }

  /// Moves on to the next round, once all of this one is done. Returns false at the end.
  bool next_round();
  [[nodiscard]] std::vector<Operation>& round() { return round_; }
  [[nodiscard]] std::size_t undone_count() const { return undone_count_; }
  /// Marks an operation as done that takes part in no superstep.
  void skip(std::size_t place);

  /// Marks the operations at these rising places as done, and returns the rank's part in their
  /// superstep, without its traffic. That has only the work that they follow. With no places, it
  /// has the work before the operation at which the rank stands.
  [[nodiscard]] Member execute(std::span<const std::size_t> places);

  /// Null if the rank left no trace.
  [[nodiscard]] const Header* header() const { return trace_ ? &trace_->header() : nullptr; }
  [[nodiscard]] const std::map<std::string, RegionTotals>& regions() const { return regions_; }
  /// The lines that the rank has handed in since the last call.
  [[nodiscard]] std::string take_lines() { return std::exchange(lines_, {}); }

 private:
  struct OpenRegion {
    std::string path;
    Nanoseconds compute_before;
  };

  [[nodiscard]] std::optional<Operation> read_operation();
  void absorb(const Event& event, const std::string& payload);
  void add_work(const Event& event, const std::string& payload);
  void control(int level, const std::string& name);
  [[nodiscard]] Names::Id name_of(std::uint16_t site);
  [[nodiscard]] bool begins_round(const Operation& operation);

  int rank_;
  std::optional<TraceReader> trace_;
  Names& names_;
  Groups& groups_;
  std::vector<Names::Id> sites_;
  std::unordered_map<std::uint32_t, Footprint> footprints_;
  std::optional<ColdCaches> cold_caches_;
  std::uint16_t previous_site_ = 0;

  /// What has been read since the last operation.
  Operation next_;
  std::map<std::pair<int, bool>, Messages> transfers_;
  std::optional<Operation> lookahead_;

  std::vector<Operation> round_;
  std::size_t undone_count_ = 0;
  /// The operations before this place have given their work to a superstep.
  std::size_t charged_ = 0;
  /// No operation before this place is undone.
  std::size_t first_undone_ = 0;
  /// The sites and targets of the round's first `completed_count_` sends, which the rank has waited
  /// for.
  std::set<std::pair<std::uint16_t, int>> completed_sends_;
  std::size_t completed_count_ = 0;

  Nanoseconds total_compute_ = 0;
  int level_ = 1;
  std::vector<OpenRegion> open_regions_;
  std::map<std::string, RegionTotals> regions_;
  std::string phase_;
  std::string lines_;
};

}  // namespace bsp::detail::trace
