#include "gpu/ghosts/row_copy.hpp"

namespace bsp::detail {

std::size_t row_bytes_of(const DeviceColumns& columns) {
  std::size_t bytes = 0;
  for (const DeviceElements& column : columns) bytes += column.memory().element_bytes();
  return bytes;
}

void copy_rows(gpu::Device& device, const DeviceColumns& columns, RowCopy copy,
               const DeviceMemory* shifted) {
  if (copy.list.count == 0) return;
  copy.row_bytes = row_bytes_of(columns);
  for (const DeviceElements& column : columns) {
    const std::size_t width = column.memory().element_bytes();
    if (width % copy.word_bytes != 0) copy.word_bytes = width % 4 == 0 ? 4 : 1;
  }
  std::size_t offset_bytes = 0;
  for (const DeviceElements& column : columns) {
    DeviceMemory& memory = column.memory();
    std::byte* values =
        memory.on_device(copy.packs ? AccessMode::read : AccessMode::update, copy.kernel);
    copy.columns[copy.column_count++] = {values, memory.element_bytes(), offset_bytes,
                                         &memory == shifted};
    offset_bytes += memory.element_bytes();
    if (copy.column_count < RowCopy::most_columns && &column != &columns.back()) continue;
    launch_row_copy(device, copy);
    copy.column_count = 0;
  }
}

}  // namespace bsp::detail
