#include <utility>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/handle.hpp>

#include "runtime/channel/stall_report.hpp"
#include "runtime/requests/pending_requests.hpp"
#include "transport/neighbour_transport.hpp"

namespace bsp::detail {

Handle::Handle(World& world, ContainerKind kind, const ElementType& type,
               std::source_location location) {
  PendingRequests& requests = requests_of(world);
  if (!requests.channel().is_open()) requests.channel().require_usable();
  container_ = requests.registry().create(requests, kind, type, location).release();
  container_->endpoint = &endpoint_;
}

Handle& Handle::operator=(Handle&& other) noexcept {
  if (this != &other) {
    release();
    take(other);
  }
  return *this;
}

void Handle::take(Handle& other) noexcept {
  endpoint_ = std::exchange(other.endpoint_, {});
  container_ = std::exchange(other.container_, nullptr);
  if (container_ != nullptr) container_->endpoint = &endpoint_;
}

void Handle::release() noexcept {
  std::unique_ptr<Container> owned(std::exchange(container_, nullptr));
  if (!owned || owned->requests == nullptr) return;
  Registry& registry = owned->requests->registry();
  registry.retire(std::move(owned));
}

void Handle::withdraw() noexcept {
  const std::unique_ptr<Container> owned(std::exchange(container_, nullptr));
  owned->requests->registry().withdraw_newest();
}

Container& Handle::container(const char* call) const {
  if (container_ == nullptr) [[unlikely]] {
    throw UsageError(fmt::format("{} on a container that has been moved from", call));
  }
  return *container_;
}

Container& Handle::container_for_request(int rank, const char* call) const {
  Container& found = container(call);
  if (found.requests == nullptr) [[unlikely]] {
    throw UsageError(
        fmt::format("{} on {}, whose World is gone; what is to outlive a block must be made in a "
                    "Context from Environment::open",
                    call, found.name()));
  }
  if (rank < 0 || rank >= found.requests->channel().size()) [[unlikely]] {
    found.requests->channel().throw_usage(
        fmt::format("{} on {} names rank {}, but the ranks are 0..{}", call, found.name(), rank,
                    found.requests->channel().size() - 1));
  }
  const Channel& channel = found.requests->channel();
  if (const NeighbourTransport* near = channel.among_neighbours();
      near != nullptr && rank != channel.rank() && !near->is_neighbour(rank)) [[unlikely]] {
    const std::span<const int> neighbours = near->links().partners();
    channel.throw_usage(fmt::format(
        "{} on {} names rank {}, which is no neighbour; this rank has {}", call, found.name(), rank,
        neighbours.empty() ? "none" : ranks_text({neighbours.begin(), neighbours.end()})));
  }
  return found;
}

}  // namespace bsp::detail
