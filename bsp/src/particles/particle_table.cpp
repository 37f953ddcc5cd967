#include "particles/particle_table.hpp"

#include "core/buffer.hpp"
#include "distribution/gather_list.hpp"

namespace bsp::detail {

ParticleTable::ParticleTable(ParticleColumn positions)
    : columns_{std::make_shared<ParticleColumn>(column_of<std::int64_t>("id")),
               std::make_shared<ParticleColumn>(std::move(positions))} {}

void ParticleTable::drop_unused() {
  columns_.erase(std::remove_if(columns_.begin() + 2, columns_.end(),
                                [](const auto& column) { return column.use_count() == 1; }),
                 columns_.end());
}

bool ParticleTable::has(const ParticleColumn& column) const {
  return std::ranges::any_of(columns_, [&](const auto& own) { return own.get() == &column; });
}

std::shared_ptr<ParticleColumn> ParticleTable::add(ParticleColumn column) {
  drop_unused();
  column.bytes.resize(row_count() * column.width());
  column.owned_count = owned_count();
  return columns_.emplace_back(std::make_shared<ParticleColumn>(std::move(column)));
}

ParticleTable::Columns ParticleTable::carried() {
  drop_unused();
  Columns found;
  std::ranges::copy_if(columns_, std::back_inserter(found), &ParticleColumn::is_carried);
  return found;
}

void ParticleTable::resize(std::size_t owned_count, std::size_t ghost_count) {
  outgrown_.clear();
  for (const auto& column : columns_) {
    column->bytes.resize((owned_count + ghost_count) * column->width());
    column->owned_count = owned_count;
  }
}

void ParticleTable::append_row() {
  outgrown_.clear();
  for (const auto& column : columns_) {
    std::vector<std::byte>& bytes = column->bytes;
    const std::size_t size_bytes = bytes.size() + column->width();
    if (size_bytes > bytes.capacity()) {
      const std::vector<std::byte>& old = outgrown_.emplace_back(std::exchange(bytes, {}));
      bytes.reserve(2 * size_bytes);
      bytes.assign(old.begin(), old.end());
    }
    bytes.resize(size_bytes);
    ++column->owned_count;
  }
}

void ParticleTable::select(std::span<const std::size_t> rows) {
  drop_unused();
  const GatherList list(rows);
  Buffer selected(MemoryBlock::Use::temporary);
  for (const auto& column : columns_) {
    selected.clear();
    list.gather(selected.extend(rows.size() * column->width()), column->bytes.data(),
                column->width());
    column->bytes.assign(selected.data(), selected.data() + selected.size());
    column->owned_count = rows.size();
  }
}

void ParticleTable::erase(std::span<const std::size_t> rows) {
  for (const auto& column : columns_) {
    const std::size_t width = column->width();
    std::byte* values = column->bytes.data();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t end = i + 1 < rows.size() ? rows[i + 1] : owned_count();
      std::memmove(values + ((rows[i] - i) * width), values + ((rows[i] + 1) * width),
                   (end - rows[i] - 1) * width);
    }
  }
  resize(owned_count() - rows.size());
}

void ParticleTable::clear_recomputed() {
  for (const auto& column : columns_) {
    if (!column->is_carried()) std::ranges::fill(column->bytes, std::byte{0});
  }
}

std::size_t row_bytes_of(const ParticleTable::Columns& columns) {
  std::size_t bytes = 0;
  for (const auto& column : columns) bytes += column->width();
  return bytes;
}

void pack_row(const ParticleTable::Columns& columns, std::size_t row, std::byte* to) {
  for (const auto& column : columns)
    to = copy_short_bytes(to, {&column->bytes[row * column->width()], column->width()});
}

void unpack_row(const ParticleTable::Columns& columns, std::size_t row, const std::byte* from) {
  for (const auto& column : columns) {
    copy_short_bytes(&column->bytes[row * column->width()], {from, column->width()});
    from += column->width();
  }
}

}  // namespace bsp::detail
