#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "transport/reduction_tree.hpp"
#include "transport/shm/shm_layout.hpp"

namespace bsp::detail {

/// What a subtree of ranks has posted in one exchange. It follows the head of the subtree's first
/// rank.
struct alignas(cache_line_bytes) ShmSummary {
  /// `reduced` means that no rank has posted anything but its term of a short reduction.
  enum class Contents : std::uint8_t { nothing, reduced, postings };
  /// Among more ranks there is no room for `readers`, and every head has to be read.
  static constexpr int most_listed_ranks = 448;

  /// Stored last, with release; loaded first, with acquire.
  std::uint32_t sequence;
  Contents contents;
  std::uint8_t value_bytes;
  Control control;
  std::array<std::byte, ShmHead::single_message_bytes> value;
  /// For `postings`: a mask for each rank, with bit r % 64 set if rank r has to read its head.
  std::array<std::uint64_t, most_listed_ranks> readers;
};

static_assert(((ShmLayout::head_count - 1) * ShmLayout::head_spacing_bytes) + sizeof(ShmHead) +
                  sizeof(ShmSummary) <=
              ShmLayout::heads_bytes);

/// One rank's part in the barrier of a node with many ranks, where reading every rank's head would
/// take too long.
///
/// A rank waits for the summaries of its children, merges them into its own, and publishes that.
/// All then read rank 0's. The subtrees are those of SubtreeFolder, so a short reduction is done on
/// the way. For anything else the summary says whose heads a rank has to read.
class BarrierTree {
 public:
  /// `radix` must be a power of two.
  BarrierTree(int rank, int size, int radix);

  [[nodiscard]] static ShmSummary& summary_after(ShmHead& head) {
    return *reinterpret_cast<ShmSummary*>(&head + 1);
  }

  /// In the order in which `add_child` takes them.
  [[nodiscard]] std::span<const int> children() const { return children_; }
  /// The share must stay valid until `publish`. `is_share_for_all` overrides the Outbound's wish.
  void begin(const Outbound& outbound, bool is_share_for_all);
  void add_child(const ShmSummary& summary);
  void publish(ShmSummary& own, std::uint32_t sequence);

  /// Whether this rank has to read the head of `writer`, going by rank 0's summary.
  [[nodiscard]] bool is_reader_of(int writer, const ShmSummary& whole) const {
    return size_ > ShmSummary::most_listed_ranks ||
           ((whole.readers[writer] >> (rank_ % 64)) & 1) != 0;
  }

 private:
  /// The number of ranks from `first` on that its summary covers.
  [[nodiscard]] int subtree_size(int first) const;

  int rank_;
  int size_;
  int radix_;
  std::vector<int> children_;

  Control control_;
  Combiner combiner_;
  bool is_empty_ = true;
  bool is_reducible_ = false;
  std::vector<Share> terms_;
  /// One for each rank that has been merged in so far.
  std::vector<std::uint64_t> readers_;
  SubtreeFolder folder_;
};

}  // namespace bsp::detail
