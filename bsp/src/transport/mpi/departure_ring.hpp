#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "transport/mpi/wrappers/communicator.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Tells the next rank of a transport, in ring order, that this rank will take part in no more
/// exchanges.
///
/// Every rank sends exactly one such message, at the latest in MPI_Finalize, and the matching
/// receive is posted at construction. So a rank can leave without waiting, and no message stays
/// unmatched. Telling one neighbour is enough: if some ranks have left and others wait, at least
/// one waiting rank is the successor of a rank that has left.
class DepartureRing {
 public:
  /// Collective.
  DepartureRing(const Transport& transport, const Communicator& communicator);
  DepartureRing(const DepartureRing&) = delete;
  DepartureRing& operator=(const DepartureRing&) = delete;
  /// Sends the departure message, unless `depart` already has.
  ~DepartureRing();

  /// See Transport's functions of the same names.
  void depart(std::string_view cause, bool abandons_exchange) noexcept;
  [[nodiscard]] std::optional<Departure> fatal_departure();

  /// The buffers and requests, which outlive the ring until the send and the receive are complete.
  struct Link;

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace bsp::detail
