#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/buffer.hpp"
#include "core/cpu_hints.hpp"
#include "transport/fibers/fiber_links.hpp"
#include "transport/fibers/fiber_scheduler.hpp"
#include "transport/reduction_tree.hpp"

namespace bsp::detail {

/// The messages that one rank has posted in its most recent exchanges. A single short message is
/// stored in the head, and anything else in a body. A rank posts exchange s + 2 only after all
/// ranks have finished reading exchange s, so two bodies alternate. shm/shm_layout.hpp explains why
/// there are four heads.
class Postings {
 public:
  /// The `reader` value that marks the share, which all ranks read.
  static constexpr int everyone = -1;

  /// Copies `outbound`, and publishes it by a release store to the head's `sequence`.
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

  /// Prefetches the head of exchange `sequence` for writing.
  void prepare(std::uint32_t sequence) const { prefetch_to_write(&head(sequence)); }
  /// Releases unused buffer memory, but keeps exchange `sequence`, which others may still be
  /// reading.
  void trim(std::uint32_t sequence);

 private:
  /// Processors fetch cache lines in pairs, so each head has a pair to itself.
  struct alignas(2 * cache_line_bytes) Head {
    Signal sequence = 0;
    Control control;
    /// The reader and the length of the single message in `room`, unless `has_body` is set.
    std::int32_t reader = 0;
    std::uint32_t size_bytes = 0;
    bool has_body = false;
    alignas(8) std::array<std::byte, 32> room{};
  };
  struct alignas(cache_line_bytes) Body {
    std::vector<Segment> messages;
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
struct SharedExchange {
  /// A rendezvous message. The receiver copies `bytes`, and then increments the sender's
  /// `taken_count`.
  struct Offer {
    Bytes bytes;
    Signal* taken_count;
  };

  struct RankSlot {
    Postings postings;
    /// The messages for this rank. `route` fills the list, and the rank empties it.
    std::vector<Segment> messages;

    std::mutex offers_mutex;
    std::multimap<int, Offer> offers_by_source;
    Signal offer_count = 0;
    Signal taken_count = 0;

    /// This rank's result of a `split`, written by rank 0.
    std::shared_ptr<SharedExchange> next_shared;
    int next_rank = 0;
  };

  explicit SharedExchange(int rank_count, Members job_ranks = nullptr)
      : slots(rank_count), members(std::move(job_ranks)) {}

  /// Called by the last rank to post. Delivers all messages and reduces the shares once on behalf
  /// of all ranks, so that an exchange takes O(p) work instead of O(p^2).
  void route(std::uint32_t sequence, Combiner combiner);

  std::vector<RankSlot> slots;
  Members members;
  FiberLinkTable links;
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
