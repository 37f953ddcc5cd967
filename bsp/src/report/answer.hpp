#pragma once

#include <string>
#include <vector>

#include <bsp/cost/study.hpp>

// The prose summary of a run, which both the terminal output and the HTML page show.

namespace bsp::report {

/// The bottleneck in a few words, such as "Bound by load imbalance".
[[nodiscard]] std::string headline(const Study& study, const Run& run, std::size_t machine);

/// Paragraphs on one run on one machine: its time, its bottleneck, any GPU work, and its scaling.
[[nodiscard]] std::vector<std::string> answer(const Study& study, std::size_t run,
                                              std::size_t machine);

/// The program, rank count and parameters, such as "bsp-cg on 4 ranks, n = 1000".
[[nodiscard]] std::string title_of(const Ledger& ledger);

}  // namespace bsp::report
