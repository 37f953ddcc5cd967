#pragma once

#include <memory>
#include <vector>

#include "transport/job.hpp"
#include "transport/mpi/wrappers/communicator.hpp"

namespace bsp::detail {

/// Keeps the communicators of a job's transports until their ranks can free them together.
///
/// MPI_Comm_free is collective and may block, but each rank destroys a transport at a different
/// time. So communicators are freed when the next transport is created or when the pool is
/// destroyed, in both cases in order of creation.
class CommunicatorPool {
 public:
  /// A transport's communicators are not collected while it, or Links made from it, hold its Claim.
  /// The transport sets the pointer to null when it is destroyed.
  using Claim = std::shared_ptr<const Transport*>;

  CommunicatorPool() = default;
  CommunicatorPool(const CommunicatorPool&) = delete;
  CommunicatorPool& operator=(const CommunicatorPool&) = delete;
  ~CommunicatorPool();

  /// Collective, before transports are created from `parent`: frees the communicators of the
  /// transports that all their ranks have destroyed. Returns a serial number higher than that of
  /// any transport on any rank of `parent`.
  [[nodiscard]] std::uint32_t collect(const Communicator& parent);
  /// `transport` must already have its id.
  [[nodiscard]] Claim add(const Transport& transport, std::vector<Communicator> communicators);

  /// The exchange counts of the transports that still exist on this rank.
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
