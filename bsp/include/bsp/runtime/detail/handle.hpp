#pragma once

#include <cstdint>
#include <source_location>

#include <bsp/runtime/detail/lanes.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp::detail {

class Container;

enum class ContainerKind : std::uint8_t { var, array, queue, encoded_queue, encoded_var };

/// Owns a container. The World knows the container by its address, which a move does not change.
class Handle {
 public:
  Handle(World& world, ContainerKind kind, const ElementType& type, std::source_location location);
  Handle(Handle&& other) noexcept { take(other); }
  Handle& operator=(Handle&& other) noexcept;
  ~Handle() { release(); }

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 protected:
  /// Throws UsageError if it was moved away.
  [[nodiscard]] Container& container(const char* call) const;
  /// Also throws if its World is gone, or has no such rank.
  [[nodiscard]] Container& container_to_reach(int rank, const char* call) const;
  /// For a constructor that is about to throw: leaves the World as if the container, which is its
  /// newest, had never been made.
  void withdraw() noexcept;

 private:
  void take(Handle& other) noexcept;
  void release() noexcept;

  Endpoint endpoint_;
  Container* container_ = nullptr;
};

}  // namespace bsp::detail
