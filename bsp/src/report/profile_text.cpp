#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "report/answer.hpp"
#include "report/text_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::vector<std::string> profile_cells(const std::string& name, const StepSums& sums) {
  std::vector<std::string> cells{name, format_count(static_cast<double>(sums.count)),
                                 format_count(sums.w), format_count(sums.h)};
  if (const auto& timing = sums.timing) {
    for (const double seconds : {timing->compute.mean, timing->wait.mean, timing->transfer.mean,
                                 timing->l, timing->seconds}) {
      cells.push_back(format_seconds(seconds));
    }
  }
  return cells;
}

std::string time_shares(const Ledger& ledger, const Timing& timing) {
  if (timing.seconds <= 0) return "";
  const auto share = [&](double seconds) { return 100 * seconds / timing.seconds; };
  std::string text = fmt::format(
      "Times are means over the ranks: {:.0f}% compute, {:.0f}% wait, {:.0f}% transfer, {:.0f}% "
      "barrier.\n",
      share(timing.compute.mean), share(timing.wait.mean), share(timing.transfer.mean),
      share(timing.l));
  if (ledger.p > 1 && timing.compute.mean > 0) {
    text += fmt::format("Imbalance: each superstep's slowest rank computed {:.2f} x the mean.\n",
                        timing.compute.largest / timing.compute.mean);
  }
  return text;
}

}  // namespace

std::string run_heading(const Ledger& ledger, std::uint64_t supersteps) {
  std::string text = wrapped(title_of(ledger) + ": " + counted(supersteps, "superstep"));
  if (ledger.is_time_shared())
    text += fmt::format("Rehearsed on {}: only the compute times are those of a real run.\n",
                        counted(ledger.workers, "worker"));
  if (ledger.is_from_mpi_calls)
    text += "Recorded from MPI calls: flops are unknown, and compute is timed.\n";
  if (ledger.threads > 1) text += fmt::format("A rank had {} threads.\n", ledger.threads);
  if (ledger.has_emulated_gpu)
    text += "The GPU was emulated: its work is counted, but not timed.\n";
  if (ledger.is_partial) text += "Partial: the run did not finish.\n";
  if (!ledger.error.empty()) text += wrapped(printable(ledger.error));
  return text;
}

std::string profile_table(const Ledger& ledger, const Profile& profile) {
  const StepSums& total = profile.total();
  std::vector<std::string> headings{"superstep", "count", "W", "H"};
  if (total.timing) headings.insert(headings.end(), {"compute", "wait", "transfer", "l", "time"});
  Table table(headings);
  const auto cells = [&](const ProfileRow& row) {
    auto all = profile_cells(name_with_source(row), row.sums);
    all.resize(headings.size());
    return all;
  };
  const auto weight = [](const ProfileRow& row) {
    return row.sums.timing ? row.sums.timing->seconds : row.sums.w + row.sums.h;
  };
  const std::string left_out = add_heaviest(table, profile.rows(), weight, cells);
  table.add(profile_cells("total", total));
  return table.text() + "\n" + left_out +
         (total.timing ? time_shares(ledger, *total.timing) : "The ledger holds no times.\n");
}

std::string region_table(const Ledger& ledger, const Profile& profile) {
  const std::vector<RegionRow> regions = regions_of(ledger);
  if (regions.empty()) return "";
  const double all_seconds = profile.total().timing.value_or(Timing{}).compute.mean;
  Table table({"region", "count", "W", "compute", "slowest", "of compute"});
  const auto cells = [&](const RegionRow& row) {
    return std::vector{shortened(row.name),
                       format_count(static_cast<double>(row.count)),
                       format_count(row.w),
                       format_seconds(row.compute.mean),
                       format_seconds(row.compute.largest),
                       all_seconds > 0 ? percent(row.compute.mean / all_seconds) : "-"};
  };
  const auto weight = [](const RegionRow& row) { return row.compute.largest; };
  const bool is_whole = add_heaviest(table, regions, weight, cells).empty();
  return "\n" + table.text() +
         (is_whole ? "" : "Shorter regions are left out; --json has them all.\n");
}

std::string mpi_call_table(const Ledger& ledger) {
  if (ledger.mpi_calls.empty()) return "";
  Table table({"MPI call", "calls", "bytes sent", "time", "not priced"});
  std::vector<MpiCall> calls = ledger.mpi_calls;
  std::ranges::stable_sort(calls, std::greater{},
                           [](const MpiCall& call) { return call.time.mean; });
  for (const MpiCall& call : calls) {
    table.add(
        {shortened(call.name), format_count(static_cast<double>(call.count)),
         call.sent_bytes > 0 ? format_count(call.sent_bytes) : "-", format_seconds(call.time.mean),
         call.unpriced_count > 0 ? format_count(static_cast<double>(call.unpriced_count)) : "-"});
  }
  std::string text =
      "Calls and bytes are of all ranks, and times are means. Bytes are of point-to-point sends.";
  double unpriced_seconds = 0;
  for (const MpiCall& call : calls) unpriced_seconds += call.unpriced_time.mean;
  if (unpriced_seconds > 0)
    text += fmt::format(
        " The {} of the calls that are not priced are in no superstep, nor in the verdict.",
        format_seconds(unpriced_seconds));
  return "\n" + table.text() + "\n" + wrapped(text);
}

std::string outside_time_lines(const Profile& profile) {
  const Timing timing = profile.total().timing.value_or(Timing{});
  std::string text;
  if (timing.between_blocks.largest > 0) {
    text += wrapped(fmt::format(
        "Between the blocks the host's own code ran for {} on average, and for {} on the latest "
        "rank of each.",
        format_seconds(timing.between_blocks.mean), format_seconds(timing.between_blocks.largest)));
  }
  if (timing.preempted.mean > timing.compute.mean / 10) {
    text +=
        wrapped(fmt::format("Other threads held a rank's core for {} on average. That is not "
                            "counted as compute, and the verdict leaves it out.",
                            format_seconds(timing.preempted.mean)));
  }
  return text.empty() ? "" : "\n" + text;
}

std::string memory_line(const Ledger& ledger) {
  if (ledger.host_bytes > 0) {
    return fmt::format("\nPeak memory of a rank: {}; between the blocks, with the host's, {}\n",
                       format_bytes(ledger.peak_memory_bytes), format_bytes(ledger.host_bytes));
  }
  if (ledger.program_bytes > 0) {
    return fmt::format("\nPeak memory of the fullest rank: {} of the program, {} of buffers\n",
                       format_bytes(ledger.program_bytes), format_bytes(ledger.runtime_bytes));
  }
  if (ledger.peak_memory_bytes == 0) return "";
  if (ledger.is_in_one_process()) {
    return fmt::format("\nPeak memory of a rank: {} on average; the fullest was not counted\n",
                       format_bytes(ledger.peak_memory_bytes));
  }
  if (ledger.is_from_mpi_calls) {
    return fmt::format(
        "\nPeak memory of the fullest rank: {} of the program, {} with libraries and MPI\n",
        format_bytes(ledger.data_bytes), format_bytes(ledger.peak_memory_bytes));
  }
  return "\nPeak memory of a rank: " + format_bytes(ledger.peak_memory_bytes) + "\n";
}

}  // namespace bsp::report
