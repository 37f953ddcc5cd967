#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/direct_writes.hpp"
#include "runtime/registry.hpp"

// The checks of BSP_CHECK.
namespace bsp::detail {

/// Watches the local ends of one superstep's unbuffered calls.
class LoanChecker {
 public:
  void note(const Container& array, int rank, Bytes bytes, bool is_put);

  /// Say what has changed since its call, or else nothing. At the end of a block, the requests of
  /// the containers that it destroyed are gone.
  [[nodiscard]] std::string complaint_on_entering(const Registry& registry, bool ends_block);
  [[nodiscard]] std::string complaint_on_leaving();

 private:
  struct Loan {
    std::uint64_t container_id;
    std::string call;
    bool is_put;
    Bytes bytes;
    std::size_t hash;

    [[nodiscard]] bool has_changed() const;
  };

  std::vector<Loan> loans_;
};

/// Throws RequestFault if two ranks write to one element, other than by accumulating, or if a write
/// meets another request where either is unbuffered. `reads` hold bare requests.
void require_no_conflicts(std::span<const Section> reads, std::span<const Section> writes,
                          int rank);

}  // namespace bsp::detail
