#pragma once

#include <vector>

#include <bsp/distribution/halo.hpp>

#include "distribution/gather_list.hpp"

namespace bsp::detail {

/// Who needs which of this rank's elements, and where this rank's ghosts come from. It packs and
/// unpacks, and does not communicate.
///
/// The distinct ghosts, sorted by owner and index, are the *slots*. Each owner's are consecutive.
class HaloPlan {
 public:
  /// A range of the lent elements, or of the slots.
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
  };
  /// A rank with which this one trades in either direction. It may be this rank itself.
  struct Partner {
    int rank;
    Run lent{};
    Run borrowed{};
    GatherList lent_list{};
  };

  /// Plans the ghosts, and returns for each slot the index of its element at its owner.
  std::vector<std::size_t> borrow(const Distribution& distribution, const IndexList& needed);
  /// Plans what `rank` needs. Ranks must ascend. The caller then fills `lent_to` with its indices.
  void lend(int rank, std::size_t count);
  [[nodiscard]] std::span<std::size_t> lent_to(int rank);
  /// Call this once all of them have been written.
  void finish();

  /// Sorted by rank.
  [[nodiscard]] std::span<const Partner> partners() const { return partners_; }
  [[nodiscard]] std::span<const std::size_t> lent() const { return lent_; }
  [[nodiscard]] std::size_t ghost_count() const { return ghost_count_; }
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }
  /// Whether ghost i is slot i, so that the ghosts need no reordering.
  [[nodiscard]] bool is_in_order() const { return is_in_order_; }

  /// Both are for ghosts that are not in order. The second combines those of the same slot.
  void spread(std::byte* ghosts, const std::byte* slots, std::size_t element_bytes) const {
    slots_of_ghosts_.gather(ghosts, slots, element_bytes);
  }
  void collect(std::byte* slots, const std::byte* ghosts, std::size_t element_bytes,
               const Accumulator& accumulator) const;

 private:
  struct Repeat {
    std::size_t slot;
    std::size_t ghost;
  };

  std::vector<Partner> partners_;
  /// The local indices of the elements to send, grouped by the rank that needs them.
  std::vector<std::size_t> lent_;
  /// Until `finish` merges them into `partners_`.
  std::vector<Partner> borrowers_;
  std::size_t ghost_count_ = 0;
  std::size_t slot_count_ = 0;
  bool is_in_order_ = true;
  GatherList slots_of_ghosts_;
  GatherList first_ghosts_of_slots_;
  std::vector<Repeat> repeats_;
};

}  // namespace bsp::detail
