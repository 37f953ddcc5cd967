#pragma once

#include <filesystem>

#include "cost/ledger_writer/ledger_file.hpp"

namespace bsp::detail::trace {

/// Writes the ledger of the traces in `folder`, and removes them if all of it was written. It is
/// partial unless every rank reached MPI_Finalize. Throws FileError.
void assemble(const std::filesystem::path& folder, LedgerFile& ledger);

}  // namespace bsp::detail::trace
