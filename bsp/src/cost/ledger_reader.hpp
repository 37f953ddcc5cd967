#pragma once

#include <functional>
#include <string>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// What one pass over a ledger does. Lines without a handler are passed over, unchecked.
struct LedgerPass {
  std::function<void(const Ledger&, const Superstep&)> on_superstep{};
  /// Follows each other record, and may take out of the ledger what that has added.
  std::function<void(Ledger&)> after_record{};
};

/// Throws FileError.
[[nodiscard]] Ledger read_ledger(const std::string& path, const LedgerPass& pass);

}  // namespace bsp::detail
