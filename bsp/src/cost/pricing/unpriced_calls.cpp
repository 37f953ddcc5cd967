#include "cost/pricing/unpriced_calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>

namespace bsp::detail {

std::string warning_on_unpriced_calls(const Ledger& ledger) {
  std::vector<std::string> names;
  double seconds = 0;
  for (const MpiCall& call : ledger.mpi_calls) {
    if (call.unpriced_count == 0) continue;
    names.push_back(fmt::format("{} x {}", call.unpriced_count, printable(call.name)));
    seconds += call.unpriced_time.mean;
  }
  if (names.empty()) return "";
  return fmt::format(
      "these calls are not priced, and took {:.3g} s a rank in the run on {} ranks: {}", seconds,
      ledger.p, fmt::join(names, ", "));
}

}  // namespace bsp::detail
