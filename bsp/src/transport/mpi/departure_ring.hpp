#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "transport/mpi/communicator.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Tells the next rank of a transport that this one will take part in no more exchanges.
///
/// Every rank sends exactly one such message, at the latest in MPI_Finalize, and its receive is
/// posted from the start. So nobody has to wait to leave, and no message stays unmatched. One
/// neighbour is enough: if some ranks have left and some wait, one that waits follows one that
/// left.
class DepartureRing {
 public:
  /// Collective.
  DepartureRing(const Transport& transport, const Communicator& communicator);
  DepartureRing(const DepartureRing&) = delete;
  DepartureRing& operator=(const DepartureRing&) = delete;
  /// Departs, unless it has.
  ~DepartureRing();

  /// See Transport's functions of the same names.
  void depart(std::string_view cause, bool breaks_off) noexcept;
  [[nodiscard]] std::optional<Departure> fatal_departure();

  /// Outlives its ring until both messages are through.
  struct Link;

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace bsp::detail
