#pragma once

#include <string>
#include <vector>

#include <bsp/cost/scaling.hpp>

#include "cost/json/json_output.hpp"

// The answer to "how many nodes should I ask for?", which the terminal and the page share.

namespace bsp::report {

/// "Recommended: ...", or why nothing is.
[[nodiscard]] std::string allocation_headline(const Scaling& scaling);
/// The figures of the choice, and what limits scaling.
[[nodiscard]] std::vector<std::string> allocation_paragraphs(const Scaling& scaling);
/// The rehearsal that would decide what the rows leave open, as `Prediction::next_rehearsal`. Empty
/// if nothing is open.
[[nodiscard]] std::string deciding_rehearsal(const Scaling& scaling);
/// A sentence and that command on a line of its own, or "" if it is empty.
[[nodiscard]] std::string rehearsal_advice(const std::string& rehearsal);

/// The rows and the choice, with the keys of docs/scaling.md.
[[nodiscard]] detail::OrderedJson json_of(const Scaling& scaling);

}  // namespace bsp::report
