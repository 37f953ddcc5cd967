#include "cost/ledger_reader/ledger_source.hpp"

#include <filesystem>
#include <tuple>

#include "cost/ledger_reader/ledger_reader.hpp"

namespace bsp::detail {
namespace {

/// Each block of a run adds its own timeline sample, so the total needs a limit.
constexpr std::size_t most_timeline_spans = 250'000;

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

LedgerSource::LedgerSource(std::string path,
                           FunctionRef<void(const Ledger&, const RankTotals&)> on_totals)
    : path_(std::move(path)), is_file_(is_file(path_)) {
  std::size_t totals_seen = 0;
  LedgerPass pass;
  pass.has_gpu_work = &has_gpu_work_;
  pass.after_record = [&](Ledger& so_far) {
    so_far.timeline.resize(std::min(so_far.timeline.size(), most_timeline_spans));
    if (so_far.totals.size() == totals_seen) return;
    RankTotals& totals = so_far.totals[totals_seen++];
    on_totals(so_far, totals);
    if (is_file_) totals.traffic = std::vector<Traffic>();
  };
  if (!is_file_)
    pass.on_superstep = [&](const Ledger&, const Superstep& step) { held_.push_back(step); };
  records_ = read_ledger(path_, pass);
}

void LedgerSource::for_each_totals(FunctionRef<void(const RankTotals&)> visit) const {
  if (!is_file_) {
    for (const RankTotals& totals : records_.totals) visit(totals);
    return;
  }
  LedgerPass pass;
  pass.after_record = [&](Ledger& so_far) {
    for (const RankTotals& totals : so_far.totals) visit(totals);
    so_far.totals.clear();
    so_far.timeline.clear();
  };
  std::ignore = read_ledger(path_, pass);
}

void LedgerSource::for_each_superstep(FunctionRef<void(const Superstep&)> visit) {
  for (const Superstep& step : held_) visit(step);
  if (!is_file_) return;
  LedgerPass pass;
  pass.on_superstep = [&](const Ledger&, const Superstep& step) { visit(step); };
  records_.is_partial = read_ledger(path_, pass).is_partial;
}

}  // namespace bsp::detail
