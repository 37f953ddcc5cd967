#pragma once

#include <bsp/distribution/accumulator.hpp>

#include "distribution/ghost_exchange.hpp"
#include "grid/ghost_plan.hpp"
#include "grid/strided_box.hpp"

namespace bsp::detail {

/// The state behind a Grid: moves the boxes that its partners need. A message has all boxes of the
/// first field, then those of the second, and so on.
class GridExchange final : public GhostExchange {
 public:
  /// Collective. `layout` is complete and valid.
  GridExchange(World& world, const GridLayout& layout, const Site& site);

  [[nodiscard]] const std::shared_ptr<const GridLayout>& layout() const { return layout_; }
  [[nodiscard]] std::span<const GridPartner> plan() const { return plan_; }
  /// Holds the same plan in device memory, once a gpu::Field has needed it.
  [[nodiscard]] std::shared_ptr<StartedOperation>& on_device() { return on_device_; }

  /// Throws UsageError unless all `fields` fit this grid, and none or all are on a device.
  void require_own(std::span<const FieldData> fields, const Site& site) const;
  [[nodiscard]] static std::uint32_t signature_of(std::span<const FieldData> fields,
                                                  bool is_reverse);
  /// See GridHandle::start.
  void start(std::span<const FieldData> fields, const Site& site, const Accumulator& accumulator,
             std::shared_ptr<void> op);

 private:
  [[nodiscard]] bool is_reverse() const { return accumulator_.apply != nullptr; }

  [[nodiscard]] std::uint32_t signature() const override { return signature_; }
  [[nodiscard]] std::size_t sent_bytes(std::size_t place) const override {
    return (is_reverse() ? plan_[place].ghost_points : plan_[place].lent_points) * point_bytes_;
  }
  [[nodiscard]] std::size_t received_bytes(std::size_t place) const override {
    return (is_reverse() ? plan_[place].lent_points : plan_[place].ghost_points) * point_bytes_;
  }
  void pack(std::size_t place, std::byte* to) const override;
  void unpack(std::size_t place, Bytes from) override;
  [[nodiscard]] bool copy_own(std::size_t place) const override;
  void finish() override { op_.reset(); }
  void mark_ghosts() override;
  [[nodiscard]] std::optional<std::string> written_ghost() override;

  void accumulate(const Box<3>& box, const std::byte* from);
  /// Calls `visit` with each point that the present exchange fills, and the bytes of each field
  /// there.
  void for_each_filled(FunctionRef<void(const Point<3>&, MutableBytes)> visit) const;

  std::shared_ptr<const GridLayout> layout_;
  Box<3> ghosted_;
  std::vector<GridPartner> plan_;
  std::shared_ptr<StartedOperation> on_device_;

  std::vector<StridedBox> fields_;
  /// The bytes of all fields at one point.
  std::size_t point_bytes_ = 0;
  std::uint32_t signature_ = 0;
  Accumulator accumulator_;
  std::shared_ptr<void> op_;
  /// 0, 1, 2 and so on: the places of a row's elements, for the Accumulator.
  std::vector<std::size_t> row_places_;
};

}  // namespace bsp::detail
