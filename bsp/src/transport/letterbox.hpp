#pragma once

#include <bsp/core/function_ref.hpp>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Carries letters to rank 0 of a transport, apart from its exchanges.
class Letterbox {
 public:
  using Read = FunctionRef<void(int, Bytes)>;

  /// Does not wait.
  virtual void send(Buffer letter) = 0;
  /// Keeps this rank's letters moving, and frees those that have left.
  virtual void see_off(Wait wait) = 0;
  /// On rank 0: calls `read(sender, letter)` for those that are whole, each sender's in order. Does
  /// not wait.
  virtual void receive(Read read) = 0;

 protected:
  ~Letterbox() = default;
};

}  // namespace bsp::detail
