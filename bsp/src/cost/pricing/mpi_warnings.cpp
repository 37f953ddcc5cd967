#include "cost/pricing/mpi_warnings.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>

namespace bsp::detail {

std::string warning_on_mpi_calls(const Ledger& ledger) {
  std::vector<std::string> names;
  double seconds = 0;
  for (const MpiCall& call : ledger.mpi_calls) {
    if (call.unpriced_count == 0) continue;
    names.push_back(fmt::format("{} x {}", call.unpriced_count, printable(call.name)));
    seconds += call.unpriced_time.mean;
  }
  std::vector<std::string> sentences;
  if (!names.empty()) {
    sentences.push_back(fmt::format(
        "these calls are not priced, and took {:.3g} s a rank in the run on {} ranks: {}", seconds,
        ledger.p, fmt::join(names, ", ")));
  }
  const auto takes_any_source = [](const MpiCall& call) { return call.any_source_count > 0; };
  if (ledger.is_time_shared() && ledger.workers > 1 &&
      std::ranges::any_of(ledger.mpi_calls, takes_any_source)) {
    sentences.emplace_back(
        "the program receives from any rank; if it deals out work to whichever asks first, "
        "rehearse with --workers 1, under which all ranks get on alike");
  }
  return fmt::format("{}", fmt::join(sentences, ". Also, "));
}

}  // namespace bsp::detail
