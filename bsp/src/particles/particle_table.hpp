#pragma once

#include <bsp/core/bytes.hpp>
#include <bsp/particles/property.hpp>

namespace bsp::detail {

/// A rank's particles, as a column for each Property. It does not communicate.
class ParticleTable {
 public:
  using Columns = std::vector<std::shared_ptr<ParticleColumn>>;

  explicit ParticleTable(ParticleColumn positions);

  [[nodiscard]] const std::shared_ptr<ParticleColumn>& ids() const { return columns_[0]; }
  [[nodiscard]] const std::shared_ptr<ParticleColumn>& positions() const { return columns_[1]; }
  [[nodiscard]] std::size_t owned_count() const { return ids()->owned_count; }
  [[nodiscard]] std::size_t row_count() const { return ids()->bytes.size() / sizeof(std::int64_t); }
  [[nodiscard]] std::int64_t id(std::size_t row) const {
    return load<std::int64_t>(&ids()->bytes[row * sizeof(std::int64_t)]);
  }
  [[nodiscard]] double* position(std::size_t row) const {
    return reinterpret_cast<double*>(&positions()->bytes[row * positions()->width()]);
  }

  [[nodiscard]] bool has(const ParticleColumn& column) const;
  std::shared_ptr<ParticleColumn> add(ParticleColumn column);
  /// The columns that travel with a particle, the ids and the positions first.
  [[nodiscard]] Columns carried();

  /// New rows are zero.
  void resize(std::size_t owned_count, std::size_t ghost_count = 0);
  /// Adds an owned row to a table without ghosts. The old rows can be read where they were until
  /// the next change, so that `mass[add(id, x)] = mass[parent]` is right.
  void append_row();
  /// Keeps these owned rows, in this order, and no ghosts.
  void select(std::span<const std::size_t> rows);
  /// Removes these owned rows, which must rise, and the ghosts. The others keep their order.
  void erase(std::span<const std::size_t> rows);
  /// Sets the columns that are not carried to zero.
  void clear_recomputed();

 private:
  /// Removes the columns whose last Property is gone.
  void drop_unused();

  Columns columns_;
  std::vector<std::vector<std::byte>> outgrown_;
};

[[nodiscard]] std::size_t row_bytes_of(const ParticleTable::Columns& columns);
/// Copies one particle's values of `columns`, one after the other, to or from a packed row.
void pack_row(const ParticleTable::Columns& columns, std::size_t row, std::byte* to);
void unpack_row(const ParticleTable::Columns& columns, std::size_t row, const std::byte* from);

}  // namespace bsp::detail
