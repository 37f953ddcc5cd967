#include <bsp/cost/ledger.hpp>

#include "cost/ledger_reader/ledger_reader.hpp"

namespace bsp {
namespace {

void keep_record(Ledger& /*so_far*/) {}

}  // namespace

Ledger Ledger::scan(const std::string& path,
                    FunctionRef<void(const Ledger&, const Superstep&)> visit) {
  return detail::read_ledger(path, {visit, keep_record});
}

Ledger Ledger::scan_records(const std::string& path) {
  return detail::read_ledger(path, {nullptr, keep_record});
}

Ledger Ledger::load(const std::string& path) {
  std::vector<Superstep> supersteps;
  Ledger ledger =
      scan(path, [&](const Ledger&, const Superstep& step) { supersteps.push_back(step); });
  ledger.supersteps = std::move(supersteps);
  return ledger;
}

}  // namespace bsp
