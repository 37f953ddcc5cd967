#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cost/ledger_writer/step_summary.hpp"

namespace bsp::detail {

/// Counts one rank's payload in one superstep. What it sends to itself is no traffic.
class TrafficCounter {
 public:
  struct Amount {
    int rank;
    std::uint64_t bytes;
  };

  TrafficCounter(int rank, int rank_count) : rank_(rank), others_(rank_count - 1) {}

  void sent(int rank, std::uint64_t bytes) { add(sent_, rank, bytes); }
  void received(int rank, std::uint64_t bytes) { add(received_, rank, bytes); }
  void requested(int rank, std::uint64_t count) { requests_ += rank == rank_ ? 0 : count; }
  /// The same bytes to, or from, every other rank. These count a collective in constant time.
  void sent_to_each(std::uint64_t bytes) { sent_to_each_ += others_ == 0 ? 0 : bytes; }
  void received_from_each(std::uint64_t bytes) { received_from_each_ += bytes; }

  /// The part of a collective that the rank copies to itself.
  void kept(std::uint64_t bytes) { kept_bytes_ += bytes; }
  void travels_by(Method method) { method_ = std::max(method_, method); }
  /// Marks what is counted from here on as a collective's shared values (see `Shares`), of which
  /// this rank contributes `size_bytes`.
  void begin_shares(std::uint64_t size_bytes, bool are_reduced);

  /// Returns the totals, and merges the entries of `messages()` into one for each rank.
  [[nodiscard]] Counts count();
  [[nodiscard]] std::span<const Amount> messages() const { return sent_; }
  [[nodiscard]] std::uint64_t bytes_to_each() const { return sent_to_each_; }
  void clear();

 private:
  void add(std::vector<Amount>& amounts, int rank, std::uint64_t bytes) const {
    if (rank != rank_ && bytes > 0) amounts.push_back({rank, bytes});
  }

  int rank_;
  std::uint64_t others_;
  std::vector<Amount> sent_;
  std::vector<Amount> received_;
  std::uint64_t sent_to_each_ = 0;
  std::uint64_t received_from_each_ = 0;
  std::uint64_t kept_bytes_ = 0;
  std::uint64_t requests_ = 0;
  Method method_ = Method::parts;
  std::optional<ShareCounts> shares_;
};

}  // namespace bsp::detail
