#pragma once

#include "gpu/ghosts/device_exchange.hpp"
#include "particles/ghost_selection.hpp"

namespace bsp::detail {

/// Chooses the same particles as a GhostSelection, in the same order, on the device.
class DeviceGhostSelection {
 public:
  DeviceGhostSelection(gpu::Device device, const GhostSelection& selection);

  /// Sets the rows and counts of `lent`. The particles must all lie in this rank's block.
  void select(const OwnedPositions& positions, ExchangeSide& lent, RowArray& scratch);
  /// Makes `round` move `positions` to where each neighbour sees them.
  void shift(const DeviceElements& positions, DeviceExchange::Round& round) const;

 private:
  gpu::Device device_;
  NearImages images_{};
  /// For each neighbour, the end of its images' keys.
  std::vector<std::size_t> key_ends_;
  gpu::Array<double> limits_;
  RowArray keys_of_images_;
  gpu::Array<std::array<double, 3>> shifts_of_keys_;
  RowArray keys_of_lent_;
  RowArray starts_of_keys_;
};

}  // namespace bsp::detail
