#include "cost/import/readers.hpp"

namespace bsp::detail::importer {

//   Test with 352 MPI ranks (4 nodes)
// |      RR Two-sided BW (131072 B) |        253.6 |         10.3 |   MiB/s/rank |
bool read_gpcnet(const BenchmarkLog& log, Measurements& found) {
  int ranks = 0;
  int nodes = 0;
  for (const LogLine& line : log.lines()) {
    if (const auto count = line.after("MPI ranks ("); count && line.contains("Test with")) {
      ranks = log.count(line, line.after("Test with").value_or(""));
      nodes = log.count(line, *count);
    }
    // Other tables have the same row under congestion, or with more columns.
    if (nodes < 2 || !line.text.starts_with("| RR Two-sided BW (") ||
        std::ranges::count(line.text, '|') != 5 || !line.contains("MiB/s/rank"))
      continue;
    const double each = 0x1p20 * log.positive(line, line.after(") |").value_or(""));
    found.loaded_bandwidths.push_back({each * ranks, ranks, nodes});
    return true;
  }
  return false;
}

}  // namespace bsp::detail::importer
