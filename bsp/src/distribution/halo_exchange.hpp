#pragma once

#include <memory>

#include "distribution/ghost_exchange.hpp"
#include "distribution/halo_plan.hpp"

namespace bsp::detail {

/// The state behind a Halo: moves the elements that its HaloPlan names.
///
/// A started exchange, and a blocking one with long messages, is one round on the Halo's own links.
/// Short messages of a blocking exchange travel with the sync.
class HaloExchange final : public GhostExchange {
 public:
  /// Collective: see Halo's constructor.
  HaloExchange(World& world, const Distribution& distribution, const IndexList& needed,
               const Site& site);

  [[nodiscard]] const HaloPlan& plan() const { return plan_; }

  void run(const HaloOperands& operands, const Site& site);
  /// `op` keeps the operands' Accumulator alive.
  void start(const HaloOperands& operands, std::shared_ptr<void> op, const Site& site);

 private:
  using Partner = HaloPlan::Partner;

  [[nodiscard]] bool is_reverse() const { return operands_.form == HaloOperands::Form::reverse; }
  [[nodiscard]] std::size_t width() const { return operands_.type->size_bytes; }

  [[nodiscard]] std::uint32_t signature() const override;
  [[nodiscard]] std::size_t sent_bytes(std::size_t place) const override {
    const Partner& partner = plan_.partners()[place];
    return (is_reverse() ? partner.borrowed : partner.lent).count * width();
  }
  [[nodiscard]] std::size_t received_bytes(std::size_t place) const override {
    const Partner& partner = plan_.partners()[place];
    return (is_reverse() ? partner.lent : partner.borrowed).count * width();
  }
  void pack(std::size_t place, std::byte* to) const override;
  void unpack(std::size_t place, Bytes from) override;
  [[nodiscard]] std::byte* room(std::size_t place) const override;
  void finish() override;
  void mark_ghosts() override;
  [[nodiscard]] std::optional<std::string> written_ghost() override;
  [[nodiscard]] std::size_t hash_of_sent() override;

  /// Checks the operands, and makes them the present ones. Returns the call.
  [[nodiscard]] Call prepare(const HaloOperands& operands, const Site& site);
  /// The slots, as the present exchange reads or writes them.
  [[nodiscard]] const std::byte* slots_to_send() const;
  [[nodiscard]] std::byte* slots_to_fill() const;
  void run_in_sync(const Call& call);

  std::size_t owned_count_;
  HaloPlan plan_;

  HaloOperands operands_{};
  std::shared_ptr<void> op_;
  /// For ghosts that are not in order.
  Buffer slots_;
  /// What goes into the sync, and what a reverse exchange has received through it.
  Buffer packed_;
  Buffer arrived_;
};

}  // namespace bsp::detail
