#pragma once

#include <memory>
#include <vector>

#include "transport/job.hpp"
#include "transport/mpi/communicator.hpp"

namespace bsp::detail {

/// Keeps the communicators of a job's transports until their ranks can free them together.
///
/// MPI_Comm_free is collective and may wait for the other ranks, but each rank is done with a
/// transport at a moment of its own. So they are freed when the next transport is made, or else
/// with the pool, and either way in the order in which they were made.
class CommunicatorPool {
 public:
  /// A transport's communicators stay for as long as it holds this.
  using Claim = std::shared_ptr<const Transport*>;

  CommunicatorPool() = default;
  CommunicatorPool(const CommunicatorPool&) = delete;
  CommunicatorPool& operator=(const CommunicatorPool&) = delete;
  ~CommunicatorPool();

  /// Collective, before transports are made from `parent`: frees what its ranks have all let go of.
  /// Returns a number that is higher than that of any transport that one of them has.
  [[nodiscard]] std::uint32_t collect(const Communicator& parent);
  /// `transport` has its id by now.
  [[nodiscard]] Claim add(const Transport& transport, std::vector<Communicator> communicators);

  /// Of the transports that are still there.
  [[nodiscard]] std::vector<ExchangeCount> exchange_counts() const;

 private:
  struct Entry {
    std::uint64_t id;
    int rank_count;
    std::vector<Communicator> communicators;
    std::weak_ptr<const Transport*> claim;

    void free();
  };

  /// Oldest first.
  std::vector<Entry> entries_;
  int serial_ = 0;
};

}  // namespace bsp::detail
