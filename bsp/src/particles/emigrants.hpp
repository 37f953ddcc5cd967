#pragma once

#include <bsp/particles/migrate.hpp>

#include "collectives/received_parts.hpp"

namespace bsp::detail {

/// Stable. All ranks are below `p`, and the time does not grow with that.
void sort_by_rank(std::vector<Emigrant>& emigrants, int p);

/// Collective: sends a row of `row_bytes` for each of `emigrants`, which `pack` writes from its
/// index. A rank may send to itself. Rows arrive in order of source rank and index. `emigrants`
/// must come with rising indices, and are sorted by rank afterwards. Throws UsageError if there is
/// no such rank.
[[nodiscard]] ReceivedParts send_rows(Team& team, const Call& call,
                                      std::vector<Emigrant>& emigrants, std::size_t row_bytes,
                                      FunctionRef<void(std::size_t, std::byte*)> pack);

}  // namespace bsp::detail
