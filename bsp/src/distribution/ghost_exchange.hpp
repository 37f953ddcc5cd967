#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/buffer.hpp"
#include "runtime/superstep/planned_exchange.hpp"

namespace bsp::detail {

/// The exchange behind a Halo, a Grid and Particles: one message each way between fixed partners,
/// packed straight into a link's buffer and unpacked straight from the partner's. A subclass says
/// what the messages hold.
///
/// A `place` is an index into the partners, which are sorted and may include the rank itself.
class GhostExchange : public StartedOperation {
 public:
  [[nodiscard]] bool test() final { return links_->test(); }
  void wait() final;
  void drop(bool is_unwinding) noexcept final { links_->drop(is_unwinding); }

  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] PlannedExchange& links() const { return *links_; }
  [[nodiscard]] std::span<const int> partners() const { return partners_; }
  [[nodiscard]] std::optional<std::size_t> own_place() const { return own_place_; }
  /// The call under which the ledger and the cost models know an exchange.
  [[nodiscard]] Call call_for(bool is_reverse, const ElementType* type, const Site& site) const;

 protected:
  /// Under BSP_CHECK, ghosts hold this until the wait. It reads as NaN, or as -1 in an integer.
  static constexpr std::byte unarrived_byte{0xff};

  /// `kind` is the public class, for messages.
  GhostExchange(World& world, const char* kind);
  ~GhostExchange() = default;

  /// Collective, inside the `finish` of a collective. Each partner must name this rank too.
  /// `number` is as in PlannedExchange.
  void connect(std::vector<int> partners, std::uint32_t number = 0);
  /// Collective: the same in a superstep of its own, for a plan that each rank can make alone. It
  /// throws UsageError unless all ranks give the same `description` of what they have planned.
  void connect_in_superstep(std::vector<int> partners, const Call& call, std::string description);

  /// Starts an exchange. The links must be idle.
  void start_round(const Call& call);
  /// Runs an exchange as part of a sync of the World.
  void run_round_in_sync(const Call& call);
  [[nodiscard]] std::size_t hash_of_packed() const;

 private:
  /// What both sides of a message must agree on, besides its length.
  [[nodiscard]] virtual std::uint32_t signature() const = 0;
  [[nodiscard]] virtual std::size_t sent_bytes(std::size_t place) const = 0;
  /// Links::any_size if it is not planned, and then on both sides.
  [[nodiscard]] virtual std::size_t received_bytes(std::size_t place) const = 0;
  virtual void pack(std::size_t place, std::byte* to) const = 0;
  virtual void unpack(std::size_t place, Bytes from) = 0;
  /// Where a message may be received so that `unpack` has nothing to copy.
  [[nodiscard]] virtual std::byte* room(std::size_t /*place*/) const { return nullptr; }
  /// Delivers the rank's message to itself without packing it, or returns false.
  [[nodiscard]] virtual bool copy_own(std::size_t /*place*/) const { return false; }
  /// Follows the last `unpack`.
  virtual void finish() {}

  /// For BSP_CHECK. The first fills the ghosts that are about to arrive with `unarrived_byte`, and
  /// the second names one that has lost it.
  virtual void mark_ghosts() = 0;
  [[nodiscard]] virtual std::optional<std::string> written_ghost() = 0;
  [[nodiscard]] virtual std::size_t hash_of_sent() { return hash_of_packed(); }

  void send_all(Links& links);
  void expect_all(Links& links, bool in_place) const;
  void keep_own(bool may_write_ghosts);
  void unpack_all(const Links& links, TrafficCounter* counter);
  void require_untouched();

  World* world_;
  const char* kind_;
  int rank_;
  std::uint64_t planned_in_;
  std::vector<int> partners_;
  std::optional<std::size_t> own_place_;
  std::unique_ptr<PlannedExchange> links_;
  /// The rank's message to itself, unless `is_own_copied_`.
  Buffer own_message_;
  bool is_own_copied_ = false;
  std::size_t sent_hash_ = 0;
};

}  // namespace bsp::detail
