#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/export.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

/// Quotes a CSV cell. A spreadsheet evaluates a cell that starts like a formula, even in quotes, so
/// such a cell gets a leading apostrophe.
std::string cell(std::string_view text) {
  const std::string shown = printable(text);
  const bool is_like_formula = trimmed(shown).find_first_of("=+-@") == 0;
  std::string quoted = is_like_formula ? "\"'" : "\"";
  for (const char byte : shown) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + "\"";
}

}  // namespace

Warnings export_csv(std::span<const std::string> ledger_paths, OutputFile& output) {
  output.write(
      "ledger,p,step,count,phase,label,source,collective,ranks,w,w_mean,bytes,h,volume,requests,"
      "partners,compute_largest,compute_mean,seconds,wait_mean,transfer_mean,l,preempted_mean,"
      "between_blocks_mean,neighbours,overlap_w,overlap_compute\r\n");
  Warnings warnings;
  for (const std::string& path : ledger_paths) {
    const std::string name = cell(path);
    const Ledger whole = Ledger::scan(path, [&](const Ledger& ledger, const Superstep& step) {
      std::string line = fmt::format(
          "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}", name, ledger.p, step.step, step.count,
          cell(step.phase), cell(step.label), cell(step.source), cell(step.collective),
          step.group.empty() ? ledger.p : step.group.size(), step.w, step.w_mean, step.bytes,
          step.h, step.volume, step.requests, step.partners);
      const auto& timing = step.timing;
      line += timing ? fmt::format(",{},{}", timing->compute.largest, timing->compute.mean) : ",,";
      line += timing && !ledger.is_rehearsal()
                  ? fmt::format(",{},{},{},{}", timing->seconds, timing->wait.mean,
                                timing->transfer.mean, timing->l)
                  : ",,,,";
      line += timing ? fmt::format(",{},{}", timing->preempted.mean, timing->between_blocks.mean)
                     : ",,";
      line += step.is_among_neighbours ? ",1" : ",0";
      line += step.overlap ? fmt::format(",{},{}", step.overlap->w, step.overlap->compute_seconds)
                           : ",,";
      output.write(line + "\r\n");
    });
    if (whole.is_partial) warnings.push_back(partial_warning(path));
  }
  return warnings;
}

}  // namespace bsp::report
