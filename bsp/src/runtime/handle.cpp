#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/handle.hpp>

#include "runtime/engine.hpp"

namespace bsp::detail {
namespace {

Container* container_at(const Endpoint* endpoint) {
  return static_cast<Container*>(const_cast<Endpoint*>(endpoint));
}

}  // namespace

Handle::Handle(World& world, ContainerKind kind, const ElementType& type,
               std::source_location location) {
  Engine& engine = engine_of(world);
  if (!engine.channel().is_open()) engine.require_usable();
  endpoint_ = engine.registry().create(engine, kind, type, location).release();
}

Handle::~Handle() {
  if (endpoint_ == &no_endpoint) return;
  std::unique_ptr<Container> owned(container_at(endpoint_));
  if (Engine* engine = owned->engine) engine->registry().retire(std::move(owned));
}

Container& Handle::container(const char* call) const {
  if (endpoint_ == &no_endpoint) [[unlikely]] {
    throw UsageError(fmt::format("{} on a container that has been moved from", call));
  }
  return *container_at(endpoint_);
}

Container& Handle::container_to_reach(int rank, const char* call) const {
  Container& found = container(call);
  if (found.engine == nullptr) [[unlikely]] {
    throw UsageError(fmt::format("{} on {}, whose World is gone", call, found.name()));
  }
  if (rank < 0 || rank >= found.engine->size()) [[unlikely]] {
    found.engine->throw_usage(fmt::format("{} on {} names rank {}, but the ranks are 0..{}", call,
                                          found.name(), rank, found.engine->size() - 1));
  }
  return found;
}

}  // namespace bsp::detail
