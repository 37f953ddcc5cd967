#include <utility>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/handle.hpp>

#include "runtime/engine.hpp"

namespace bsp::detail {

Handle::Handle(World& world, ContainerKind kind, const ElementType& type,
               std::source_location location) {
  Engine& engine = engine_of(world);
  if (!engine.channel().is_open()) engine.require_usable();
  container_ = engine.registry().create(engine, kind, type, location).release();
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
  if (!owned || owned->engine == nullptr) return;
  Registry& registry = owned->engine->registry();
  registry.retire(std::move(owned));
}

void Handle::withdraw() noexcept {
  const std::unique_ptr<Container> owned(std::exchange(container_, nullptr));
  owned->engine->registry().withdraw_newest();
}

Container& Handle::container(const char* call) const {
  if (container_ == nullptr) [[unlikely]] {
    throw UsageError(fmt::format("{} on a container that has been moved from", call));
  }
  return *container_;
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
