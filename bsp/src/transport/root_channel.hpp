#pragma once

#include <bsp/core/function_ref.hpp>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Carries messages from any rank to rank 0 of a transport, independently of its exchanges.
class RootChannel {
 public:
  using Read = FunctionRef<void(int, Bytes)>;

  /// Starts to send `message` to rank 0, without blocking.
  virtual void send(Buffer message) = 0;
  /// Makes progress on this rank's sends, and frees the buffers of those that are complete.
  virtual void complete_sends(Wait wait) = 0;
  /// On rank 0: calls `read(sender, message)` for each message that has fully arrived, in the order
  /// of sending for each sender. Does not block.
  virtual void receive(Read read) = 0;

 protected:
  ~RootChannel() = default;
};

}  // namespace bsp::detail
