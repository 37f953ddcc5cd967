#pragma once

#include <vector>

#include "runtime/flow.hpp"
#include "runtime/registry.hpp"

namespace bsp::detail {

/// The streams that hold this superstep's requests. A sync visits these and no others.
class Outbox {
 public:
  struct Entry {
    Stream* stream;
    /// For a stream of reads, where their results go.
    Stream* landings;
  };

  explicit Outbox(int rank) : rank_(rank) {}

  /// The stream has room for one more short record.
  Stream& writes_to(Container& container, int rank);
  /// Both streams have room for one more record.
  [[nodiscard]] Entry reads_from(Container& container, int rank);

  /// At the end of a block its locals are gone. Forgets the requests of destroyed containers that
  /// would touch the program's memory: gets and unbuffered puts.
  void drop_dangling(const Registry& registry);

  /// Turns the streams into pieces for other ranks, each followed by its piece of a collective.
  [[nodiscard]] std::span<const Piece> seal(std::span<const Piece> collective);
  /// After `seal`: in order of rank, then of first use.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] bool reads_remotely() const { return reads_remotely_; }
  [[nodiscard]] bool has_reads() const {
    return std::ranges::any_of(entries_,
                               [](const Entry& entry) { return entry.landings != nullptr; });
  }
  void count(Flow& flow) const;

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  void clear();

 private:
  void add_collective(std::span<const Piece> collective);

  int rank_;
  std::vector<Entry> entries_;
  std::vector<Piece> pieces_;
  Buffer collective_headers_;
  bool reads_remotely_ = false;
};

}  // namespace bsp::detail
