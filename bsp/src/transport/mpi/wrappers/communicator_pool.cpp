#include "transport/mpi/wrappers/communicator_pool.hpp"

#include <algorithm>

namespace bsp::detail {

void CommunicatorPool::Entry::free() {
  while (!communicators.empty()) communicators.pop_back();
}

CommunicatorPool::~CommunicatorPool() {
  for (Entry& entry : entries_) entry.free();
}

std::uint32_t CommunicatorPool::collect(const Communicator& parent) {
  std::vector<std::uint64_t> unused;
  for (const Entry& entry : entries_) {
    if (entry.claim.expired()) unused.push_back(entry.id);
  }
  // No transport has the id 0, which pads the shorter lists.
  unused.resize(parent.largest(static_cast<int>(unused.size())));
  if (!unused.empty()) {
    std::vector<std::uint64_t> all = parent.all_gather(std::span<const std::uint64_t>(unused));
    std::ranges::sort(all);
    for (Entry& entry : entries_) {
      if (std::ssize(std::ranges::equal_range(all, entry.id)) == entry.rank_count) entry.free();
    }
    std::erase_if(entries_, [](const Entry& entry) { return entry.communicators.empty(); });
  }
  serial_ = parent.largest(serial_) + 1;
  return serial_;
}

CommunicatorPool::Claim CommunicatorPool::add(const Transport& transport,
                                              std::vector<Communicator> communicators) {
  Claim claim = std::make_shared<const Transport*>(&transport);
  entries_.push_back(
      {transport.exchange_count().transport, transport.size(), std::move(communicators), claim});
  return claim;
}

std::vector<ExchangeCount> CommunicatorPool::exchange_counts() const {
  std::vector<ExchangeCount> counts;
  for (const Entry& entry : entries_) {
    if (const Claim claim = entry.claim.lock(); claim && *claim != nullptr)
      counts.push_back((*claim)->exchange_count());
  }
  return counts;
}

}  // namespace bsp::detail
