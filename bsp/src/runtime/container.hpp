#pragma once

#include <memory>
#include <string>

#include <bsp/core/combiner.hpp>
#include <bsp/runtime/detail/var_handle.hpp>

#include "runtime/mailbox.hpp"
#include "runtime/offload.hpp"
#include "runtime/stream.hpp"

namespace bsp::detail {

/// The state of a Var, an Array or a Queue on one rank.
class Container {
 public:
  Container(Engine& owner, std::uint64_t serial, ContainerKind container_kind,
            const ElementType& element, std::source_location made_at);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container() = default;

  /// "the array made at heat.cpp:31"
  [[nodiscard]] std::string name() const;
  /// "Array<double> at heat.cpp:31"
  [[nodiscard]] std::string declaration() const;

  /// Adds a queue's messages. Returns their payload.
  std::size_t enqueue(int source, Bytes records);

  /// Lets go of the data, once the handle is gone.
  void retire() noexcept;
  [[nodiscard]] bool is_retired() const { return endpoint == nullptr; }
  void set_elements(std::byte* first, std::size_t count);

  /// Null once the World is gone.
  Engine* engine;
  std::uint64_t id;
  ContainerKind kind;
  ElementType type;
  std::source_location location;
  /// In its handle. Once that is gone the container is retired: it has no data, and stays until the
  /// superstep's requests are settled.
  Endpoint* endpoint = nullptr;
  std::byte* data = nullptr;
  std::size_t size = 0;

  StreamTable write_streams;
  StreamTable read_streams;

  Storage storage;
  bool is_callers_memory = false;
  /// Retired, but its elements lay in memory that the program may still read.
  bool has_left_callers_memory = false;
  /// For a Var whose value is not its bytes.
  ValueAccess value{};
  /// Set where `data` is only a copy.
  ForeignMemory* foreign = nullptr;
  Combiner accumulator;
  std::shared_ptr<void> accumulator_owner;
  Mailbox mailbox;
};

}  // namespace bsp::detail
