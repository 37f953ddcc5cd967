#include <bsp/core/units.hpp>

#include "cost/import/job_size.hpp"
#include "cost/import/readers.hpp"

namespace bsp::detail::importer {

// Allreduce  Bytes: 8  Iters: 719  Avg: 33.9  Min: 31.4  Max: 36.4  Comm: MPI_COMM_WORLD  Ranks: 4
bool read_mpibench(const BenchmarkLog& log, Measurements& found) {
  using Kind = CollectiveRun::Kind;
  std::map<std::pair<Kind, int>, std::vector<double>> seconds;
  for (const LogLine& line : log.lines()) {
    const bool is_barrier = line.text.starts_with("Barrier Bytes:");
    if (!is_barrier && !line.text.starts_with("Allreduce Bytes:")) continue;
    const auto ranks = line.after("Ranks:");
    if (!ranks) log.refuse(line, "this line has no \"Ranks:\"; is the file cut off?");
    if (!line.contains("MPI_COMM_WORLD")) continue;
    if (to_decimal(line.words()[2]).value_or(0) > CollectiveRun::short_bytes) continue;
    seconds[{is_barrier ? Kind::barrier : Kind::all_reduce, log.count(line, *ranks)}].push_back(
        1e-6 * log.positive(line, line.after("Avg:").value_or("")));
  }
  const int nodes = JobSize::from_path(log.path()).nodes;
  for (const auto& [run, times] : seconds)
    found.collectives.push_back({run.first, log.path(), nodes, run.second, median_of(times)});
  return !seconds.empty();
}

}  // namespace bsp::detail::importer
