#pragma once

#include <memory>
#include <string>

#include <bsp/core/combiner.hpp>
#include <bsp/runtime/detail/var_handle.hpp>

#include "runtime/requests/receive_buffer.hpp"
#include "runtime/requests/stream.hpp"

namespace bsp::detail {

class PendingRequests;

/// An array whose elements live on a device. A sync reads and writes a mirror of it on the host.
class DeviceResident {
 public:
  /// Starts to copy these elements from the device to the mirror. `await_reads` waits for that.
  virtual void will_read(std::span<const Range> ranges) = 0;
  virtual void await_reads() = 0;
  /// The sync has changed these elements of the mirror.
  virtual void was_written(std::span<const Range> ranges) = 0;

 protected:
  ~DeviceResident() = default;
};

/// The state of a Var, an Array or a Queue on one rank.
class Container {
 public:
  Container(PendingRequests& owner, std::uint64_t serial, ContainerKind container_kind,
            const ElementType& element, std::source_location made_at);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container() = default;

  /// For messages, as in "the array made at heat.cpp:31".
  [[nodiscard]] std::string name() const;
  /// For messages, as in "Array<double> at heat.cpp:31".
  [[nodiscard]] std::string declaration() const;

  /// Appends messages from `source` to the receive buffer. Returns their payload in bytes.
  std::size_t enqueue(int source, Bytes records);

  /// Frees the data. Called when the handle is destroyed.
  void retire() noexcept;
  [[nodiscard]] bool is_retired() const { return endpoint == nullptr; }
  void set_elements(std::byte* first, std::size_t count);

  /// The pending requests of the container's World. Null once that World is gone.
  PendingRequests* requests;
  std::uint64_t id;
  ContainerKind kind;
  ElementType type;
  std::source_location location;
  /// Points into the handle. Null once the handle is destroyed: the container is then retired,
  /// which means that it has no data, and exists only until the end of the superstep.
  Endpoint* endpoint = nullptr;
  std::byte* data = nullptr;
  std::size_t size = 0;

  StreamTable write_streams;
  StreamTable read_streams;

  Storage storage;
  bool is_callers_memory = false;
  /// Set if the container is retired, and its elements lay in memory that the program may still
  /// read.
  bool has_left_callers_memory = false;
  /// Saves and loads the value of a Var that must be serialized.
  ValueAccess value{};
  /// Set if the elements live on a device, and `data` is their mirror on the host.
  DeviceResident* on_device = nullptr;
  Combiner accumulator;
  std::shared_ptr<void> accumulator_owner;
  ReceiveBuffer receive_buffer;
};

}  // namespace bsp::detail
