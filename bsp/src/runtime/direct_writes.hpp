#pragma once

#include <vector>

#include "runtime/container.hpp"

namespace bsp::detail {

/// The stream of one container that one rank sent here.
struct Section {
  int source;
  Container* container;
  SectionKind kind;
  Bytes records;
};

/// Decides where the values land that follow their records by `Transport::move`: those of long
/// unbuffered puts, and long streams of messages.
///
/// They arrive in any order, and before all other writes. So puts go straight into their array only
/// if no other write overlaps them; else they wait in a buffer for their turn.
class DirectWrites {
 public:
  /// Throws RequestFault for a put that is out of bounds.
  void plan(std::span<const Section> writes, Transport& transport);
  /// In the order of their records.
  [[nodiscard]] std::span<const Landing> landings() const { return landings_; }
  void trim() { trim_all({&waiting_}); }

 private:
  struct Put {
    const Container* array;
    Range range;
    /// Among the landings.
    std::size_t place;
    bool waits;
  };

  void mark_overlaps(std::span<const Section> writes, int rank);
  void place_puts();

  /// Sorted by array and first element.
  std::vector<Put> puts_;
  std::vector<Landing> landings_;
  Buffer waiting_;
};

}  // namespace bsp::detail
