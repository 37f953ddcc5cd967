#include <bsp/distribution/halo.hpp>

#include "distribution/halo_exchange.hpp"

namespace bsp {

Halo::Halo(World& world, const Distribution& distribution, const detail::IndexList& needed,
           const Site& site)
    : state_(std::make_shared<detail::HaloExchange>(world, distribution, needed, site)) {}

detail::HaloExchange& Halo::state() const {
  if (!state_) [[unlikely]]
    throw UsageError("use of a Halo that has been moved from");
  return *state_;
}

std::size_t Halo::ghost_count() const {
  return state().plan().ghost_count();
}

std::span<const std::size_t> Halo::lent() const {
  return state().plan().lent();
}

void Halo::run(const detail::HaloOperands& operands, const Site& site) {
  state().run(operands, site);
}

Pending<void> Halo::begin(const detail::HaloOperands& operands, std::shared_ptr<void> op,
                          const Site& site) {
  state().start(operands, std::move(op), site);
  return Pending<void>(detail::PendingHandle(state_));
}

}  // namespace bsp
