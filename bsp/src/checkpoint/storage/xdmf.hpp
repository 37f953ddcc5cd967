#pragma once

#include <filesystem>
#include <span>

#include "checkpoint/storage/stored_array.hpp"

namespace bsp::detail {

/// Writes CHECKPOINT.xdmf, through which ParaView and VisIt open the fields and the particles among
/// `arrays`. Does nothing if there are none. A failure is only a warning, since the checkpoint is
/// whole without it.
void write_xdmf_beside(const std::filesystem::path& checkpoint,
                       std::span<const StoredArray> arrays);

}  // namespace bsp::detail
