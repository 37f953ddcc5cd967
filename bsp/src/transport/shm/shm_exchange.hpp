#pragma once

#include <array>
#include <optional>
#include <vector>

#include "transport/shm/barrier_tree.hpp"
#include "transport/shm/shared_file.hpp"
#include "transport/shm/shm_layout.hpp"

namespace bsp::detail {

/// One rank's side of an exchange through shared memory.
///
/// Each rank owns one region, laid out as shm_layout.hpp describes. `post` writes the rank's
/// messages there and publishes them by a release store of the exchange's sequence number.
/// `barrier` polls that number in every other rank's region with acquire loads, and returns the
/// messages in place, without a copy. Among many ranks a BarrierTree tells which regions to read. A
/// message that does not fit is sent through the Host instead.
///
/// The class does not use MPI, so threads can drive it. Its public functions behave like those of
/// Transport.
class ShmExchange {
 public:
  /// Provides the memory, and the fallback path for messages that do not fit in it.
  class Host {
   public:
    /// Back an extent of this rank's region with memory, and release that memory.
    [[nodiscard]] virtual bool reserve(Extent extent) = 0;
    virtual void release(Extent extent) = 0;
    /// Maps at least `size_bytes`, and not much more, of body `turn` (0 or 1) of another rank. The
    /// heads are in the same mapping as body 0, so their address may change too. Throws
    /// std::bad_alloc.
    [[nodiscard]] virtual MutableBytes map_body(int writer, std::uint32_t turn,
                                                std::size_t size_bytes) = 0;
    /// Start to send or receive a message that does not fit in shared memory. A `reader` equal to
    /// the number of ranks means all ranks.
    virtual void send_overflow(int reader, std::span<const Segment> segments) = 0;
    virtual void receive_overflow(MutableBytes room, int writer, bool is_share) = 0;
    /// Receives such a message and discards it, without allocating.
    virtual void discard_overflow(std::size_t size_bytes, int writer, bool is_share) = 0;
    /// Makes progress on such messages during a wait, since the awaited rank may be blocked on one.
    virtual void progress() = 0;

   protected:
    ~Host() = default;
  };

  /// The mapped parts of one rank's two bodies. This rank's are mapped in full, and another rank's
  /// to at least `ShmLayout::least_window_bytes`.
  using Bodies = std::array<MutableBytes, 2>;

  /// The regions must be zeroed, with the heads and `least_body_bytes` of each body reserved.
  /// `is_oversubscribed` disables spinning, which on an oversubscribed node would only delay other
  /// ranks. `tree_radix` is 0 for a flat barrier.
  ShmExchange(Host& host, Inbound& inbound, int rank, std::vector<Bodies> bodies,
              const ShmLayout& layout, bool is_oversubscribed, int tree_radix = 0);

  void post(const Outbound& outbound);
  bool barrier(Wait wait);
  [[nodiscard]] std::byte* next_send_buffer(std::size_t message_count, std::size_t size_bytes);
  void trim();

 private:
  /// A message or share that did not fit in its writer's region.
  struct Overflow {
    int writer;
    bool is_share;
    std::size_t size_bytes;
    /// Its index in `inbound_.messages`, or in `shares_`.
    std::size_t place;
  };

  [[nodiscard]] ShmHead& head_of(int writer, std::uint32_t sequence) const {
    return ShmLayout::head(regions_[writer], sequence);
  }
  [[nodiscard]] ShmSummary& summary_of(int writer) const {
    return BarrierTree::summary_after(head_of(writer, sequence_));
  }
  [[nodiscard]] std::byte* body_of(int writer, std::uint32_t sequence) const {
    return bodies_[writer][sequence % 2].data();
  }

  void write_posting(ShmHead& head, const Outbound& outbound);
  std::size_t make_room(std::uint32_t sequence, std::size_t wanted_bytes);
  bool await(std::uint32_t& sequence, Wait wait) const;
  bool read_all_heads(Wait wait);
  bool climb_tree(BarrierTree& tree, Wait wait);
  bool read_listed_heads(BarrierTree& tree, Wait wait);
  void read_head(int writer, ShmHead& head);
  void read_posting(int writer, ShmHead& head);
  void map_window(int writer, std::uint32_t turn, std::size_t size_bytes);
  void narrow_windows();
  void receive_overflow();
  void reclaim_lines() const;

  /// A private copy of this rank's head, since the cache line of the shared one is contended.
  ShmHead own_head_{};
  Host& host_;
  Inbound& inbound_;
  int rank_;
  int size_;
  bool is_oversubscribed_;
  ShmLayout layout_;
  std::vector<Bodies> bodies_;
  /// The address of each rank's heads, stored contiguously for the polling loop.
  std::vector<std::byte*> regions_;
  /// The longest posting that was read from each rank since the last `trim`.
  std::vector<std::size_t> recently_read_bytes_;
  bool has_wide_windows_ = false;
  std::array<std::size_t, 2> reserved_bytes_;
  std::array<std::size_t, 2> used_bytes_{};
  /// The most that a body has held since the last `trim`.
  std::size_t recent_bytes_ = 0;
  /// Lowered when a reservation fails, so that it is not retried in every exchange.
  std::size_t reserve_limit_bytes_;
  std::uint32_t sequence_ = initial_sequence;
  /// The next rank to read, or in the tree the number of children that have been read.
  int next_writer_ = 0;
  std::optional<BarrierTree> tree_;
  bool has_published_ = false;
  bool has_overflowed_share_ = false;
  std::vector<Share> shares_;
  std::vector<Overflow> overflow_;
  Buffer overflow_bytes_;
};

}  // namespace bsp::detail
