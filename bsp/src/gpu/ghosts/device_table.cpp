#include "gpu/ghosts/device_table.hpp"

#include "core/buffer.hpp"

namespace bsp::detail {

DeviceTable::DeviceTable(gpu::Device device, ParticleTable& on_host, std::source_location location)
    : device_(std::move(device)),
      on_host_(on_host),
      packed_(gpu::Array<std::byte>::local(device_, 0, location)) {
  add(on_host.ids(), location);
  add(on_host.positions(), location);
}

OwnedPositions DeviceTable::owned_positions() const {
  DeviceMemory& memory = positions()->values.memory();
  return {reinterpret_cast<const double*>(memory.on_device(AccessMode::read, "(migrate)")),
          owned_count_, memory.element_bytes() / sizeof(double)};
}

void DeviceTable::drop_unused() {
  columns_.erase(std::remove_if(columns_.begin() + 2, columns_.end(),
                                [](const auto& column) { return column.use_count() == 1; }),
                 columns_.end());
}

DeviceColumns DeviceTable::all() {
  drop_unused();
  DeviceColumns values;
  for (const auto& column : columns_) values.push_back(column->values);
  return values;
}

DeviceColumns DeviceTable::carried() {
  drop_unused();
  DeviceColumns values;
  for (const auto& column : columns_) {
    if (column->on_host->is_carried()) values.push_back(column->values);
  }
  return values;
}

std::shared_ptr<DeviceColumn> DeviceTable::add(std::shared_ptr<ParticleColumn> on_host,
                                               std::source_location location) {
  const DeviceElements values(device_, {.type = *on_host->type,
                                        .size = columns_.empty() ? 0 : ids()->values.size(),
                                        .location = location,
                                        .kind = "property"});
  return columns_.emplace_back(std::make_shared<DeviceColumn>(std::move(on_host), values));
}

void DeviceTable::resize(std::size_t owned_count, std::size_t ghost_count) {
  for (const DeviceElements& column : all()) column.memory().resize(owned_count + ghost_count);
  owned_count_ = owned_count;
}

void DeviceTable::pack(const char* kernel, const DeviceColumns& columns, const RowList& rows) {
  packed_.resize(rows.count * row_bytes_of(columns));
  std::byte* packed = packed_.raw().memory().on_device(AccessMode::overwrite, kernel);
  copy_rows(
      device_, columns,
      {.kernel = kernel, .packs = true, .list = rows, .messages = packed, .own_message = nullptr});
}

void DeviceTable::unpack(const char* kernel, const DeviceColumns& columns, std::size_t first_row,
                         std::size_t count) {
  copy_rows(device_, columns,
            {.kernel = kernel,
             .packs = false,
             .list = {.count = count, .first_row = first_row},
             .messages = packed_.raw().memory().on_device(AccessMode::read, kernel),
             .own_message = nullptr});
}

void DeviceTable::select(const char* kernel, const RowList& rows) {
  const DeviceColumns columns = all();
  pack(kernel, columns, rows);
  resize(rows.count);
  unpack(kernel, columns, 0, rows.count);
}

void DeviceTable::clear_recomputed() {
  for (const auto& column : columns_) {
    if (!column->on_host->is_carried()) column->values.memory().zero({0, column->values.size()});
  }
}

void DeviceTable::copy_to_host(const RowList& rows) {
  pack("(migrate)", carried(), rows);
  on_host_.resize(rows.count);
  ByteReader packed(packed_.host_read());
  for (const auto& column : on_host_.carried())
    copy_bytes(column->bytes.data(), packed.take(column->bytes.size()));
}

void DeviceTable::append_from_host() {
  const DeviceColumns columns = carried();
  const std::size_t first = owned_count_;
  const std::size_t count = on_host_.owned_count();
  if (count == 0) return;
  resize(first + count);
  packed_.resize(count * row_bytes_of(columns));
  std::byte* next = packed_.host_overwrite().data();
  for (const auto& column : on_host_.carried()) next = copy_bytes(next, column->bytes);
  unpack("(migrate)", columns, first, count);
}

}  // namespace bsp::detail
