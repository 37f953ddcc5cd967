#pragma once

#include <array>
#include <vector>

#include "transport/board.hpp"
#include "transport/shared_file.hpp"

namespace bsp::detail {

/// One rank's side of exchanges through shared memory: it writes to its own board, and reads all
/// the others'. It knows nothing of MPI, so threads can drive it. The calls are those of a
/// Transport.
class BoardExchange {
 public:
  class Host {
   public:
    /// For this rank's board.
    [[nodiscard]] virtual bool reserve(Extent extent) = 0;
    virtual void release(Extent extent) = 0;
    /// Maps at least `size_bytes` of one of another rank's two bodies, and not much more. The first
    /// body follows the heads, which move with it. Throws std::bad_alloc.
    [[nodiscard]] virtual MutableBytes map_body(int writer, std::uint32_t turn,
                                                std::size_t size_bytes) = 0;
    /// Start to move a message that has no room on a board. The rank count stands for all readers.
    virtual void send_aside(int reader, std::span<const Piece> pieces) = 0;
    virtual void receive_aside(MutableBytes room, int writer, bool is_share) = 0;
    /// Takes such a message and drops it, without allocating.
    virtual void discard_aside(std::size_t size_bytes, int writer, bool is_share) = 0;
    /// The rank that this one waits for may itself be waiting for such a message.
    virtual void keep_moving() = 0;

   protected:
    ~Host() = default;
  };

  /// What is mapped of one rank's bodies: all of this rank's, and at least the least window of
  /// another's.
  using Bodies = std::array<MutableBytes, 2>;

  /// The boards start as zeros, with their heads and least bodies reserved. `is_crowded`: spinning
  /// would only delay the others.
  BoardExchange(Host& host, Inbound& inbound, int rank, std::vector<Bodies> bodies,
                const BoardLayout& layout, bool is_crowded);

  void post(const Outbound& outbound);
  bool meet(Wait wait);
  [[nodiscard]] std::byte* room_for_next(std::size_t message_count, std::size_t size_bytes);
  void trim();

 private:
  /// A message or share that had no room on its writer's board.
  struct Overflow {
    int writer;
    bool is_share;
    std::size_t size_bytes;
    /// Among the inbound messages, or shares.
    std::size_t place;
  };

  [[nodiscard]] BoardHead& head_of(int writer, std::uint32_t sequence) const {
    return BoardLayout::head(boards_[writer], sequence);
  }
  [[nodiscard]] std::byte* body_of(int writer, std::uint32_t sequence) const {
    return bodies_[writer][sequence % 2].data();
  }

  void write_posting(BoardHead& head, const Outbound& outbound);
  std::size_t make_room(std::uint32_t sequence, std::size_t wanted_bytes);
  bool await(BoardHead& head, Wait wait) const;
  void read_posting(int writer, BoardHead& head);
  void map_window(int writer, std::uint32_t turn, std::size_t size_bytes);
  void narrow_windows();
  void receive_overflow();
  void reclaim_lines() const;

  /// The copy that this rank reads, since the others take the line of the one on the board.
  BoardHead own_head_{};
  Host& host_;
  Inbound& inbound_;
  int rank_;
  int size_;
  bool is_crowded_;
  BoardLayout layout_;
  std::vector<Bodies> bodies_;
  /// Where each rank's heads are, packed for the loop that polls them.
  std::vector<std::byte*> boards_;
  /// The longest posting that was read from each rank since the last `trim`.
  std::vector<std::size_t> recently_read_bytes_;
  bool has_wide_windows_ = false;
  std::array<std::size_t, 2> reserved_bytes_;
  std::array<std::size_t, 2> used_bytes_{};
  /// The most that a body has held since the last `trim`.
  std::size_t recent_bytes_ = 0;
  /// Lowered when the system refuses, so that it is not asked in every exchange.
  std::size_t reserve_limit_bytes_;
  std::uint32_t sequence_ = early_wrap;
  int next_writer_ = 0;
  std::vector<Share> shares_;
  std::vector<Overflow> overflow_;
  Buffer overflow_bytes_;
};

}  // namespace bsp::detail
