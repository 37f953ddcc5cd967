#pragma once

#include <string>
#include <vector>

#include <bsp/cost/scaling.hpp>

#include "cost/json/json_output.hpp"

// The GPU sections of a prediction's text, JSON and HTML page.

namespace bsp::report {

/// The terms of t_GPU, and whether offloading is faster than a rank's own core.
[[nodiscard]] std::string gpu_paragraph(const GpuPrediction& prediction);
[[nodiscard]] std::string kernel_table(const GpuPrediction& prediction);
/// The counts and the times.
void add_terms(detail::OrderedJson& object, const GpuEstimate& cost);
/// Those of the whole run and of each kernel, and the card.
void add_gpu(detail::OrderedJson& object, const GpuPrediction& prediction);

// The answer to "how many cards, and do they beat the CPUs?", in cards.cpp. For a prediction
// without GPU work, each of these gives or adds nothing.

/// The cards of a job, such as " with 16 cards".
[[nodiscard]] std::string with_cards(const Prediction& prediction);
/// How many cards the problem needs, and how full the job's are.
[[nodiscard]] std::string cards_needed_sentence(const Prediction& prediction);
/// Whether the cards beat the CPUs of their nodes, without the assumptions.
[[nodiscard]] std::string cpu_verdict_sentence(const Prediction& prediction);
/// The placement, `cards_needed_sentence`, and the comparison with CPUs.
[[nodiscard]] std::vector<std::string> card_paragraphs(const Prediction& prediction);
/// The cards, their memory and the time on CPUs at each rank count.
[[nodiscard]] std::string card_table(const Scaling& scaling);

/// The keys of `man bsp-predict` for the placement, the memory and the comparison with CPUs.
void add_cards(detail::OrderedJson& object, const Prediction& prediction);

}  // namespace bsp::report
