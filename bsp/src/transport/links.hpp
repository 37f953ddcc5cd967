#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <bsp/core/bytes.hpp>

#include "transport/wait.hpp"

namespace bsp::detail {

/// Why a message that a rank waits for will never come.
struct LinkFault {
  enum class Kind : std::uint8_t { failed, closed, mismatch };

  Kind kind;
  int rank;
  /// For `failed`: that rank's error message.
  std::string cause{};
};

/// A message in the sender's own memory, which must not change until the round is over.
struct LentMessage {
  Bytes bytes;
  bool is_on_device;
  /// Keeps the memory, should the round never end.
  std::shared_ptr<const void> owner;
};

/// One rank's lasting connections to a fixed set of partners, with no barrier and no counts.
///
///     pack_into(links.send_buffer(place, size_bytes));  // for each partner
///     links.send_sized(place, signature);
///     links.expect(place, signature, size_bytes, room);
///     while (!links.complete(Wait::poll)) compute();
///     unpack(links.received(place));
///
/// In a round, two partners send each other exactly one message, which may be empty. A round may
/// leave out partners, if both sides do. A rank starts a round only after `complete`, so it is
/// never more than one message ahead of a partner, and two buffers for each suffice. A `place` is
/// an index into `partners`.
class Links {
 public:
  static constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

  /// `partners` is sorted, and each of them has this rank among its own.
  explicit Links(std::vector<int> partners) : partners_(std::move(partners)) {}
  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;
  virtual ~Links() = default;

  [[nodiscard]] std::span<const int> partners() const { return partners_; }

  /// Before the first round, each partner must `accept` the bytes that this rank offers it, if any.
  [[nodiscard]] virtual Bytes offer(std::size_t /*place*/) const { return {}; }
  virtual void accept(std::size_t /*place*/, Bytes /*offer*/) {}

  /// Announces the partner's next message. A different signature or size is a mismatch. `room` may
  /// be null; else the message may be received there.
  virtual void expect(std::size_t place, std::uint32_t signature, std::size_t size_bytes,
                      std::byte* room) = 0;
  /// Returns the memory into which to write the next message.
  [[nodiscard]] virtual std::byte* send_buffer(std::size_t place, std::size_t size_bytes) = 0;
  virtual void send(std::size_t place, std::uint32_t signature) = 0;
  /// Must be used in place of `send` if, and only if, the partner expects a size.
  virtual void send_sized(std::size_t place, std::uint32_t signature) { send(place, signature); }
  /// The same as `send_buffer` and `send_sized`, but without a copy where that is possible.
  virtual void send_lent(std::size_t place, std::uint32_t signature, const LentMessage& message) {
    copy_bytes(send_buffer(place, message.bytes.size()), message.bytes);
    send_sized(place, signature);
  }
  /// Says that this rank has messages in device memory. `is_cuda_aware` is the user's word on MPI,
  /// if there is one.
  virtual void offer_device_memory(std::optional<bool> /*is_cuda_aware*/) {}
  /// Whether, after that, the next lent message and `room` for that partner may be there.
  [[nodiscard]] virtual bool takes_device_memory(std::size_t /*place*/) const { return false; }

  /// Moves messages on. True once the round is over. It may give up under any `wait`.
  virtual bool complete(Wait wait) = 0;
  /// Valid from `complete` until the next `expect` or `send` for that partner.
  [[nodiscard]] virtual Bytes received(std::size_t place) const = 0;

  /// For a round that takes long: whether that partner holds it up, and whether it can ever end.
  [[nodiscard]] virtual bool awaits(std::size_t place) = 0;
  [[nodiscard]] virtual std::optional<LinkFault> fault() = 0;

  /// Gives up the round's receives. Nothing is written to a `room` afterwards.
  virtual void cancel() noexcept {}
  /// Cancels, and tells the partners that no more messages will come, without waiting for them.
  /// `failure` is empty unless this rank has failed. Only the first call has an effect, and the
  /// destructor closes implicitly.
  virtual void close(std::string_view failure) noexcept = 0;

  /// See Transport's functions of the same names.
  virtual void idle() { std::this_thread::yield(); }
  virtual void yield() {}

 private:
  std::vector<int> partners_;
};

}  // namespace bsp::detail
