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

// What the bsp tool prints: text for people, JSON for scripts.

namespace bsp::report {

[[nodiscard]] std::string profile_text(const Ledger& ledger, const Profile& profile);
[[nodiscard]] std::string profile_json(const Ledger& ledger, const Profile& profile);

// Each is of a study's focus, on its first machine.
/// The verdict in a few sentences.
[[nodiscard]] std::string answer_text(const Study& study, bool has_colour);
/// The same with the table and the efficiencies.
[[nodiscard]] std::string study_text(const Study& study, bool has_colour);
[[nodiscard]] std::string study_json(const Study& study);
/// The whole study as one HTML file, which asks for no other.
[[nodiscard]] std::string page_html(const Study& study);

[[nodiscard]] std::string difference_text(const Difference& difference);
[[nodiscard]] std::string difference_json(const Difference& difference);
/// "+12.5%", "x40", "=", "new" or "gone".
[[nodiscard]] std::string format_growth(const Change& change);

[[nodiscard]] std::string prediction_text(const Prediction& prediction);
[[nodiscard]] std::string prediction_json(const Prediction& prediction);
/// The sums behind a prediction, with the numbers filled in.
[[nodiscard]] std::string explanation_text(const Prediction& prediction);

[[nodiscard]] std::string scaling_text(const Scaling& scaling);
[[nodiscard]] std::string scaling_json(const Scaling& scaling);
[[nodiscard]] std::string model_text(const Model& model);

[[nodiscard]] std::string machine_text(const Machine& machine);
[[nodiscard]] std::string machines_text(const std::vector<Machine>& machines);
[[nodiscard]] std::string machines_json(const std::vector<Machine>& machines);

}  // namespace bsp::report
