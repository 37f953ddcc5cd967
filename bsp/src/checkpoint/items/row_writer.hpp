#pragma once

#include "checkpoint/storage/array_io.hpp"
#include "particles/particle_table.hpp"

namespace bsp::detail {

/// Collective: writes each owned row of `columns` as element places[row] of `arrays`, which has one
/// array for each column. All ranks' places together must be 0 to the arrays' length - 1. As in
/// ArrayIo, each rank collects and writes a range, a window at a time.
void write_rows_to_places(ArrayIo& io, const ParticleTable::Columns& columns,
                          std::span<const std::size_t> places, std::span<StoredArray> arrays);

}  // namespace bsp::detail
