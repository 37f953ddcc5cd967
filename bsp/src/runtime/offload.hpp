#pragma once

#include <span>

#include "runtime/records.hpp"

// What the runtime knows of accelerators.
namespace bsp::detail {

class Engine;

/// Work that a rank has handed to a device. It hears of the syncs of all that rank's Worlds.
class Offload {
 public:
  /// Finishes the work, and makes the requests that have waited for it.
  virtual void before_sync() = 0;
  /// All gets and puts of `engine` have been written.
  virtual void after_delivery(Engine& engine) = 0;

 protected:
  ~Offload() = default;
};

/// The true home of an array's elements, of which the runtime reads and writes a copy on the host.
class ForeignMemory {
 public:
  /// Starts to bring these elements of the copy up to date.
  virtual void will_read(std::span<const Range> ranges) = 0;
  virtual void await_reads() = 0;
  /// The sync has changed these elements of the copy.
  virtual void was_written(std::span<const Range> ranges) = 0;

 protected:
  ~ForeignMemory() = default;
};

}  // namespace bsp::detail
