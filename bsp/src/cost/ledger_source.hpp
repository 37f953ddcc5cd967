#pragma once

#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// A ledger's records first, which stand last in it, and then its supersteps. Only a pipe, which
/// cannot be read twice, is held in memory. The calls throw FileError.
class LedgerSource {
 public:
  /// Who sent to whom may run to p * p entries, so only `on_totals` sees those.
  LedgerSource(std::string path, FunctionRef<void(const Ledger&, const RankTotals&)> on_totals);

  [[nodiscard]] const Ledger& records() const { return records_; }
  /// Also finds out whether the file is cut short.
  void for_each_superstep(FunctionRef<void(const Superstep&)> visit);

 private:
  std::string path_;
  bool is_file_;
  std::vector<Superstep> held_;
  Ledger records_;
};

}  // namespace bsp::detail
