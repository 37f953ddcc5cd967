#pragma once

#include <string>

#include <bsp/cost/difference.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/cost/profile.hpp>
#include <bsp/cost/scaling.hpp>
#include <bsp/cost/study.hpp>

/// \file
/// The output of the bsp tool: `_text` functions are for a terminal, `_json` ones for scripts.
///
///     const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
///     const bsp::Prediction prediction = bsp::predict_file("run.jsonl", machine);
///     std::cout << bsp::report::prediction_text(prediction);

namespace bsp::report {

/// A few sentences on the time, the bottleneck and the scaling of the run `study.focus`, on the
/// study's first machine. `has_colour` adds ANSI escape codes.
[[nodiscard]] std::string answer_text(const Study& study, bool has_colour);
/// `answer_text`, followed by the table of supersteps and the efficiencies.
[[nodiscard]] std::string study_text(const Study& study, bool has_colour);
/// The profile, the diagnosis and the prediction of that run, as `bsp show --json` prints them.
[[nodiscard]] std::string study_json(const Study& study);
/// The whole study as one self-contained HTML file.
[[nodiscard]] std::string page_html(const Study& study);

/// A table of the second run's S, W and H and their growth, for the 40 rows that changed most.
[[nodiscard]] std::string difference_text(const Difference& difference);
/// The values before and after, and the growth, for all rows.
[[nodiscard]] std::string difference_json(const Difference& difference);
/// The growth as "+12.5%", "x40", "=", "new" or "gone".
[[nodiscard]] std::string format_growth(const Change& change);

/// A table of the 40 longest rows, and the predicted time. It does not include the warnings.
[[nodiscard]] std::string prediction_text(const Prediction& prediction);
/// The prediction with all rows and warnings. `man bsp-predict` lists the keys.
[[nodiscard]] std::string prediction_json(const Prediction& prediction);
/// The sums behind a prediction, with the numbers filled in.
[[nodiscard]] std::string explanation_text(const Prediction& prediction);

/// A table by rank count, and the recommended count. Throws std::out_of_range if there are no rows.
[[nodiscard]] std::string scaling_text(const Scaling& scaling);
/// The figures of `scaling_text`, and the warnings. Throws likewise.
[[nodiscard]] std::string scaling_json(const Scaling& scaling);
/// The main laws of each label, each with its error at the largest runs.
[[nodiscard]] std::string model_text(const Model& model);

/// The machine's r, g and l, and a summary of its memory and links.
[[nodiscard]] std::string machine_text(const Machine& machine);
/// A table with a row for each machine, followed by their sources.
[[nodiscard]] std::string machines_text(const std::vector<Machine>& machines);
/// An object whose "machines" list holds the machine file of each.
[[nodiscard]] std::string machines_json(const std::vector<Machine>& machines);

}  // namespace bsp::report
