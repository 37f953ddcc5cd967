#pragma once

#include <memory>
#include <optional>

#include "distribution/halo_plan.hpp"
#include "runtime/superstep/planned_exchange.hpp"

namespace bsp::detail {

/// The state behind a Halo: moves the elements that its HaloPlan names.
///
/// A started exchange, and a blocking one with long messages, is one round on the Halo's own links:
/// elements are packed straight into a link's buffer, and unpacked straight from the partner's.
/// Short messages of a blocking exchange travel with the sync.
class HaloExchange final : public StartedOperation {
 public:
  /// Collective: see Halo's constructor.
  HaloExchange(World& world, const Distribution& distribution, const IndexList& needed,
               const Site& site);

  [[nodiscard]] const HaloPlan& plan() const { return plan_; }

  void run(const HaloOperands& operands, const Site& site);
  /// `op` keeps the operands' Accumulator alive.
  void start(const HaloOperands& operands, std::shared_ptr<void> op, const Site& site);
  [[nodiscard]] bool test() override { return links().test(); }
  void wait() override;
  void drop(bool is_unwinding) noexcept override { links().drop(is_unwinding); }

 private:
  using Partner = HaloPlan::Partner;

  [[nodiscard]] PlannedExchange& links() const { return *links_; }
  [[nodiscard]] bool is_reverse() const { return operands_.form == HaloOperands::Form::reverse; }
  [[nodiscard]] std::size_t width() const { return operands_.type->size_bytes; }
  [[nodiscard]] std::size_t sent_bytes(const Partner& partner) const {
    return (is_reverse() ? partner.borrowed : partner.lent).count * width();
  }
  [[nodiscard]] std::size_t received_bytes(const Partner& partner) const {
    return (is_reverse() ? partner.lent : partner.borrowed).count * width();
  }
  [[nodiscard]] std::uint32_t signature() const;

  /// Checks the operands, and makes them the present ones. Returns the call.
  [[nodiscard]] Call prepare(const HaloOperands& operands, const Site& site);
  /// The slots, as the present exchange reads or writes them.
  [[nodiscard]] const std::byte* slots_to_send() const;
  [[nodiscard]] std::byte* slots_to_fill() const;
  void pack(const Partner& partner, std::byte* to) const;
  void unpack(const Partner& partner, const std::byte* from) const;
  void spread_ghosts() const;

  void run_in_sync(const Call& call);
  void expect_all(Links& links, bool in_place) const;
  void send_all(Links& links);
  void unpack_all(const Links& links, TrafficCounter* counter) const;

  /// For BSP_CHECK: a hash of the elements being sent.
  [[nodiscard]] std::size_t hash_of_sent();
  void require_untouched();

  World* world_;
  int rank_;
  std::uint64_t planned_in_;
  std::size_t owned_count_;
  HaloPlan plan_;
  std::unique_ptr<PlannedExchange> links_;

  HaloOperands operands_{};
  std::shared_ptr<void> op_;
  /// For ghosts that are not in order.
  Buffer slots_;
  /// What is packed but not into a link: for this rank itself, or for the sync.
  Buffer packed_;
  /// What a reverse exchange has received through the sync.
  Buffer arrived_;
  std::size_t sent_hash_ = 0;
};

}  // namespace bsp::detail
