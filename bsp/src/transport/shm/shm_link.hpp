#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "core/buffer.hpp"
#include "transport/shm/shared_heap.hpp"

namespace bsp::detail {

/// One rank's end of a link to a partner in its node; see Links for the order of calls.
///
/// The sender packs a message into its own shared memory, and the partner reads it there. A head
/// announces it, and holds it if it is short. A longer one is in a body, a block of the sender's
/// heap. As in shm_layout.hpp, two bodies and four heads take turns. The class does not use MPI.
class ShmLink {
 public:
  struct Message {
    std::uint32_t signature;
    std::size_t size_bytes;
    /// Null if the sender has sent it in another way.
    const std::byte* data;
  };

  /// The size of the zeroed block that holds the heads of a rank's `link_count` links.
  [[nodiscard]] static std::size_t heads_bytes(std::size_t link_count);

  /// What the partner needs in order to find this end's heads.
  struct Address {
    SharedHeap::Location heads{};
    std::uint64_t link_count = 0;
    std::uint64_t index = 0;
  };

  /// This is link number `own.index` of those whose heads are in `heads`.
  ShmLink(SharedHeap& heap, std::byte* heads, const Address& own, const Address& partner)
      : heap_(heap), own_heads_(heads), own_(own), partner_(partner) {}

  /// Null if there is no shared memory for so long a message.
  [[nodiscard]] std::byte* send_buffer(std::size_t size_bytes);
  void send(std::uint32_t signature);
  /// In place of those two: announces a message that goes in another way.
  void send_elsewhere(std::uint32_t signature, std::size_t size_bytes);
  /// Tells the partner, with each later message, that this end takes messages on a device.
  void offer_device_memory() { staged_.offers_device_memory = true; }
  [[nodiscard]] bool do_both_offer_device_memory() const {
    return staged_.offers_device_memory && partner_offers_device_memory_;
  }
  /// Takes the partner's next message, if that has come. Throws std::bad_alloc if it cannot be
  /// mapped.
  [[nodiscard]] std::optional<Message> receive();

 private:
  enum class Place : std::uint8_t { head, body, new_body, elsewhere };

  /// Processors fetch cache lines in pairs.
  struct alignas(2 * cache_line_bytes) Head {
    std::uint32_t sequence;
    std::uint32_t signature;
    std::uint64_t size_bytes : 56;
    Place place : 7;
    bool offers_device_memory : 1;
    /// The message, or for `new_body` its SharedHeap::Location.
    std::array<std::byte, 112> room;
  };
  static_assert(sizeof(Head) == 2 * cache_line_bytes);

  struct Body {
    std::unique_ptr<SharedBlock> block;
    std::size_t capacity_bytes = 0;
    /// For how many turns in a row most of it has been unused.
    int idle_count = 0;
  };

  [[nodiscard]] static Head& head_in(std::byte* heads, const Address& address,
                                     std::uint32_t sequence);
  [[nodiscard]] std::byte* body_for(std::size_t size_bytes);

  /// A private copy, since the partner's polls would take the shared line away between the stores.
  Head staged_{};
  SharedHeap& heap_;
  std::byte* own_heads_;
  Address own_;
  Address partner_;
  std::uint32_t sent_ = initial_sequence;
  std::uint32_t received_ = initial_sequence;
  bool partner_offers_device_memory_ = false;
  std::array<Body, 2> bodies_;
  /// Mapped at the first receive.
  std::optional<Mapping> partner_heads_;
  std::array<std::optional<Mapping>, 2> partner_bodies_;
};

}  // namespace bsp::detail
