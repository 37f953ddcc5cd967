#pragma once

#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Reads a ledger in two passes: first the other records, most of which are at the end of the file,
/// and then the supersteps. Only for a pipe, which cannot be read twice, are the supersteps held in
/// memory. Its functions throw FileError.
class LedgerSource {
 public:
  /// Makes the first pass. The traffic lists may have p * p entries in all, so they are passed to
  /// `on_totals` and then dropped.
  LedgerSource(std::string path, FunctionRef<void(const Ledger&, const RankTotals&)> on_totals);

  [[nodiscard]] const Ledger& records() const { return records_; }
  [[nodiscard]] bool has_gpu_work() const { return has_gpu_work_; }
  /// Passes the totals with their traffic lists once more, which repeats the first pass.
  void for_each_totals(FunctionRef<void(const RankTotals&)> visit) const;
  /// Makes the second pass, which also sets `records().is_partial` if the file is cut short.
  void for_each_superstep(FunctionRef<void(const Superstep&)> visit);

 private:
  std::string path_;
  bool is_file_;
  bool has_gpu_work_ = false;
  std::vector<Superstep> held_;
  Ledger records_;
};

}  // namespace bsp::detail
