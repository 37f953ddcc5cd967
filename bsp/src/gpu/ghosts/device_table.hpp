#pragma once

#include <bsp/gpu/property.hpp>

#include "gpu/ghosts/row_copy.hpp"
#include "particles/particle_table.hpp"

namespace bsp::detail {

/// A rank's particles on the device, as a column for each gpu::Property, and the moving of rows
/// between them and a ParticleTable with the same columns. It does not communicate.
class DeviceTable {
 public:
  DeviceTable(gpu::Device device, ParticleTable& on_host, std::source_location location);

  [[nodiscard]] const std::shared_ptr<DeviceColumn>& ids() const { return columns_[0]; }
  [[nodiscard]] const std::shared_ptr<DeviceColumn>& positions() const { return columns_[1]; }
  [[nodiscard]] std::size_t owned_count() const { return owned_count_; }
  [[nodiscard]] OwnedPositions owned_positions() const;
  /// The values of the columns that travel with a particle.
  [[nodiscard]] DeviceColumns carried();

  /// Gives a column of the host's table its values on the device.
  std::shared_ptr<DeviceColumn> add(std::shared_ptr<ParticleColumn> on_host,
                                    std::source_location location);

  /// These four are as in ParticleTable. `kernel` is a name for the ledger.
  void resize(std::size_t owned_count, std::size_t ghost_count = 0);
  void select(const char* kernel, const RowList& rows);
  void clear_recomputed();
  void drop_unused();

  /// Makes these rows those of the host's table. Waits for the device.
  void copy_to_host(const RowList& rows);
  /// Adds the rows of the host's table to a table without ghosts.
  void append_from_host();

 private:
  [[nodiscard]] DeviceColumns all();
  /// These two copy between the columns and `packed_`.
  void pack(const char* kernel, const DeviceColumns& columns, const RowList& rows);
  void unpack(const char* kernel, const DeviceColumns& columns, std::size_t first_row,
              std::size_t count);

  gpu::Device device_;
  ParticleTable& on_host_;
  std::vector<std::shared_ptr<DeviceColumn>> columns_;
  std::size_t owned_count_ = 0;
  gpu::Array<std::byte> packed_;
};

}  // namespace bsp::detail
