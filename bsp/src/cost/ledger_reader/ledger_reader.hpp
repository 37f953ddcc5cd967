#pragma once

#include <functional>
#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// The callbacks for one pass over a ledger file. Lines that no callback needs may be skipped
/// without being checked.
struct LedgerPass {
  std::function<void(const Ledger&, const Superstep&)> on_superstep{};
  /// Called after each record that is not a superstep. It may remove what the record added to the
  /// Ledger, to save memory.
  std::function<void(Ledger&)> after_record{};
  /// Unless it is null, this is set to true if a superstep has GPU work.
  bool* has_gpu_work = nullptr;
};

/// Reads the file once, and returns all of it but the supersteps. Throws FileError.
[[nodiscard]] Ledger read_ledger(const std::string& path, const LedgerPass& pass);

}  // namespace bsp::detail
