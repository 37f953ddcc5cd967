#pragma once

#include <string>
#include <vector>

#include <bsp/cost/study.hpp>

namespace bsp::report {

/// "Bound by load imbalance".
[[nodiscard]] std::string headline(const Diagnosis& diagnosis);

/// What a reader most wants to know of one run on one machine, a paragraph each.
[[nodiscard]] std::vector<std::string> answer(const Study& study, std::size_t run,
                                              std::size_t machine);

/// "bsp-cg on 4 ranks, n = 1000".
[[nodiscard]] std::string title_of(const Ledger& ledger);

}  // namespace bsp::report
