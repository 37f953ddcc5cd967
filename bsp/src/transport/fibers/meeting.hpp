#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/buffer.hpp"
#include "core/processor.hpp"
#include "transport/fibers/crew.hpp"
#include "transport/subtrees.hpp"

namespace bsp::detail {

/// What one rank has posted in its latest exchanges. A rank posts exchange s + 2 only after all
/// have finished reading s, so two bodies take turns; for the heads, see board.hpp.
class Postings {
 public:
  /// The reader of a share.
  static constexpr int everyone = -1;

  /// Copies `outbound`, and then releases the head's `sequence`.
  void write(std::uint32_t sequence, const Outbound& outbound);

  [[nodiscard]] const Signal& signal(std::uint32_t sequence) const {
    return head(sequence).sequence;
  }
  [[nodiscard]] const Control& control(std::uint32_t sequence) const {
    return head(sequence).control;
  }

  /// Calls `visit(reader, bytes)` for each message, and for the share.
  template <class Visit>
  void read(std::uint32_t sequence, Visit visit) const {
    const Head& posted = head(sequence);
    if (posted.has_body) {
      for (const auto& [reader, bytes] : bodies_[sequence % 2].messages) visit(reader, bytes);
    } else if (posted.size_bytes > 0) {
      visit(posted.reader, Bytes(posted.room).first(posted.size_bytes));
    }
  }

  void prepare(std::uint32_t sequence) const { prefetch_to_write(&head(sequence)); }
  /// Others may still be reading exchange `sequence`.
  void trim(std::uint32_t sequence);

 private:
  /// Processors fetch lines in pairs, so each head has a pair to itself.
  struct alignas(2 * cache_line_bytes) Head {
    Signal sequence = 0;
    Control control;
    /// Of a single message that fits the room.
    std::int32_t reader = 0;
    std::uint32_t size_bytes = 0;
    bool has_body = false;
    alignas(8) std::array<std::byte, 32> room{};
  };
  struct alignas(cache_line_bytes) Body {
    std::vector<Piece> messages;
    Buffer bytes;
  };

  [[nodiscard]] const Head& head(std::uint32_t sequence) const {
    return heads_[sequence % heads_.size()];
  }
  void write_body(Body& body, const Outbound& outbound);

  std::array<Head, 4> heads_;
  std::array<Body, 2> bodies_;
};

/// What the ranks of one in-process transport share.
struct Meeting {
  /// A message that waits for its target to copy it, and to count that in `taken_count`.
  struct Offer {
    Bytes bytes;
    Signal* taken_count;
  };

  struct Seat {
    Postings postings;
    /// Filled by `route`, and emptied by its rank.
    std::vector<Piece> messages;

    std::mutex offers_mutex;
    std::multimap<int, Offer> offers_by_source;
    Signal offer_count = 0;
    Signal taken_count = 0;

    /// Where `split` sends this rank.
    std::shared_ptr<Meeting> next_meeting;
    int next_rank = 0;
  };

  explicit Meeting(int rank_count, Members job_ranks = nullptr)
      : seats(rank_count), members(std::move(job_ranks)) {}

  /// By the last rank to post: hands all messages to their targets and reduces the shares, once for
  /// all, so that an exchange takes O(p) and not O(p^2).
  void route(std::uint32_t sequence, Combiner combiner);

  std::vector<Seat> seats;
  Members members;
  alignas(cache_line_bytes) std::atomic<int> posted_count = 0;
  /// The latest exchange that has been routed, and its results.
  alignas(cache_line_bytes) Signal routed = 0;
  Control control;
  bool has_messages = false;
  std::span<const Share> shares;

 private:
  std::vector<Share> all_shares_;
  SubtreeFolder folder_;
};

}  // namespace bsp::detail
