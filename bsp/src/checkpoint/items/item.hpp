#pragma once

#include <memory>

#include <bsp/checkpoint/checkpoint.hpp>

#include "checkpoint/storage/array_io.hpp"

namespace bsp::detail {

/// Something that was added to a Checkpoint. It is stored as one or more arrays.
class CheckpointItem {
 public:
  CheckpointItem() = default;
  CheckpointItem(const CheckpointItem&) = delete;
  CheckpointItem& operator=(const CheckpointItem&) = delete;
  virtual ~CheckpointItem() = default;

  /// Its arrays, as this rank knows them. Throws UsageError if it cannot be saved or restored now.
  [[nodiscard]] virtual std::vector<StoredArray> arrays(const Site& site) const = 0;
  /// A hash of what must be the same on all ranks when it is saved.
  [[nodiscard]] virtual std::uint64_t replicated_hash() const { return 0; }
  /// Collective, before a save: completes the lengths that no rank knows alone.
  virtual void count(std::span<StoredArray> /*arrays*/) const {}

  /// Returns how the file's settings differ from this item's, if they do. Only rank 0 calls it.
  [[nodiscard]] virtual std::string difference(ArrayIo& /*io*/,
                                               std::span<const StoredArray> /*arrays*/) const {
    return "";
  }
  /// Collective.
  virtual void save(ArrayIo& io, std::span<StoredArray> arrays) const = 0;
  virtual void restore(ArrayIo& io, std::span<const StoredArray> arrays) const = 0;
};

using ItemPointer = std::unique_ptr<CheckpointItem>;

[[nodiscard]] ItemPointer replicated_item(std::string name, ReplicatedAccess access);
/// `value` is text if its `format` is that of bytes.
[[nodiscard]] ItemPointer setting_item(std::string name, NumberFormat format, Bytes value);
[[nodiscard]] ItemPointer distributed_item(World& world, std::string name,
                                           DistributedAccess access);
[[nodiscard]] ItemPointer field_item(World& world, std::string name, NumberFormat format,
                                     FieldGetter field);
[[nodiscard]] ItemPointer particle_item(World& world, std::string name,
                                        std::function<ParticlesHandle()> particles);

/// Throws UsageError unless `name` can be that of a dataset or a group.
void require_storable_name(World& world, std::string_view name, const Site* site = nullptr);

}  // namespace bsp::detail
