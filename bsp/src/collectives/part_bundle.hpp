#pragma once

#include <span>

#include "core/buffer.hpp"
#include "runtime/superstep/team.hpp"

// A bundle is all of one rank's parts behind an index, from which each target picks its own. Where
// the ranks share a process, one bundle that all can read takes far less memory than a message to
// each of thousands of ranks.
namespace bsp::detail {

/// Builds the bundle for `input`, which must be shorter than 4 GiB.
[[nodiscard]] Buffer bundle_parts(std::span<const PartRun> parts, Bytes input);

/// Returns the part for `rank`, which is empty if there is none.
[[nodiscard]] Bytes part_in_bundle(Bytes bundle, int rank);

}  // namespace bsp::detail
