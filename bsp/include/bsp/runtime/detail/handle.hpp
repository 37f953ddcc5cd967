#pragma once

#include <cstdint>
#include <source_location>

#include <bsp/runtime/detail/stream_tail.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp::detail {

class Container;

enum class ContainerKind : std::uint8_t { var, array, queue, encoded_queue, encoded_var };

/// Owns a Container. The World refers to the Container by its address, which stays the same when
/// the Handle is moved.
class Handle {
 public:
  Handle(World& world, ContainerKind kind, const ElementType& type, std::source_location location);
  Handle(Handle&& other) noexcept { take(other); }
  Handle& operator=(Handle&& other) noexcept;
  ~Handle() { release(); }

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 protected:
  /// Throws UsageError, naming `call`, if the Handle has been moved from.
  [[nodiscard]] Container& container(const char* call) const;
  /// Returns the Container for a request to `rank`. Throws UsageError if the Handle has been moved
  /// from, its World is gone, or there is no such rank.
  [[nodiscard]] Container& container_for_request(int rank, const char* call) const;
  /// Unregisters the container as if it had never been made, for a constructor that is about to
  /// throw. It must be the World's newest container.
  void withdraw() noexcept;

 private:
  void take(Handle& other) noexcept;
  void release() noexcept;

  Endpoint endpoint_;
  Container* container_ = nullptr;
};

}  // namespace bsp::detail
