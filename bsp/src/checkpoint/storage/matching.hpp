#pragma once

#include <span>

#include "checkpoint/storage/stored_array.hpp"

namespace bsp::detail {

/// Finds each of `arrays` in the checkpoint at `path`, and gives it the file's offset, checksum and
/// length. Returns the name of a dataset that none of them is, if there is one. Throws
/// std::runtime_error with the cause if the file is no checkpoint of these arrays. It reads no
/// values.
[[nodiscard]] std::string match_with_file(std::span<StoredArray> arrays, const std::string& path);

}  // namespace bsp::detail
