#pragma once

#include <vector>

#include "runtime/requests/container.hpp"

namespace bsp::detail {

/// The stream of one container that one rank sent here.
struct Section {
  int source;
  Container* container;
  SectionKind kind;
  Bytes records;
};

/// Chooses the receive buffers for the payloads that follow their records by
/// `Transport::rendezvous`: those of long unbuffered puts, and long streams of messages.
///
/// These payloads arrive in any order, and before all other writes are applied. An array therefore
/// receives them in place only if none overlaps another write. Otherwise they are staged in a
/// buffer, and applied in order with the other writes.
class DirectWrites {
 public:
  /// Computes `destinations`. Throws RequestFault for a put that is out of bounds.
  void plan(std::span<const Section> writes, Transport& transport);
  /// The receive buffers, in the order of their records.
  [[nodiscard]] std::span<const RecvSegment> destinations() const { return destinations_; }
  void trim() { trim_all({&staging_}); }

 private:
  struct Put {
    const Container* array;
    Range range;
    /// The put's index in `destinations_`.
    std::size_t place;
    /// Set if the payload is staged in `staging_`.
    bool is_staged;
  };

  void mark_overlaps(std::span<const Section> writes, int rank);
  void place_puts();

  /// Sorted by array and first element.
  std::vector<Put> puts_;
  std::vector<RecvSegment> destinations_;
  Buffer staging_;
};

}  // namespace bsp::detail
