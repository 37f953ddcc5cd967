#include "cost/fit/part_fitting.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "core/collective_thresholds.hpp"
#include "cost/fit/amounts.hpp"
#include "cost/fit/gpu_fitting.hpp"
#include "cost/fit/traffic_pattern.hpp"

namespace bsp::detail {
namespace {

/// A broadcast, reduction or scan switches algorithm with the size of its value, perhaps only far
/// beyond the runs. These follow from that size by the collective's rule.
std::map<std::string, Law> rule_of(const std::string& collective, bool is_always_short) {
  const auto by_length = [&](const char* when_short, const char* when_long) {
    if (is_always_short) return Law{Formula(when_short)};
    return Law{Formula(fmt::format("value < {} || members < 3 ? {} : {}", two_stage_bytes,
                                   when_short, when_long))};
  };
  return {{"S", by_length("calls", "2*calls")},
          {"H", by_length("S*value/8*(members - 1)", "S*value/8*(members - 1)/members")},
          {"shared", by_length("value", "0")},
          {"addressed", by_length("0", "H")},
          {"sharers", {Formula(collective == "broadcast" ? "1" : "members")}},
          {"partners", {Formula("members - 1")}}};
}

class PartFitter {
 public:
  PartFitter(Model& model, std::size_t part, const LawFinder& finder)
      : model_(model), place_(part), part_(model.parts[part]), finder_(finder) {
    for (const RunSummary& run : model.runs) amounts_.push_back(observed_amounts(model, run, part));
  }

  void fit() {
    if (has_groups()) {
      for (const char* name : {"members", "span"}) add(name, find(name, Among::runs_with_it, 2));
    }
    if (!fit_as_collective()) fit_traffic();
    add("W", find_sum("W", Among::all_runs, 3));
    // Sampled traffic is too rough for a law of its own, and follows the compute instead.
    if (!model_.timing.is_from_mpi_calls) add("bytes", find_sum("bytes", Among::all_runs, 3));
    add("compute", find_compute());
    for (const RunSummary& run : model_.runs) {
      for (const StepClass& steps : run.parts[place_].steps)
        part_.method = std::max(part_.method, steps.method);
    }
    part_.topology = find_topology(model_, place_);
  }

 private:
  /// Which runs a law is found from. Runs on one rank never communicate, and the shape of a
  /// superstep is not told by a run in which it does not occur.
  enum class Among : std::uint8_t { all_runs, parallel_runs, runs_with_it };

  void add(const std::string& name, const Law& law) {
    if (law.formula.text() != "0" || name == "S") part_.laws[name] = law;
  }

  [[nodiscard]] double p_of(std::size_t run) const { return model_.runs[run].variables.at("p"); }

  [[nodiscard]] bool has_groups() const {
    for (std::size_t run = 0; run < amounts_.size(); ++run) {
      if (amounts_[run].at("S") > 0 && amounts_[run].at("members") < p_of(run) - 1e-6) return true;
    }
    return false;
  }

  [[nodiscard]] Law find(const std::string& name, Among among, int most_terms) const {
    return finder_.find(question_about(name, among, most_terms));
  }

  /// The amount that counts how often the part occurs, once that has its law.
  [[nodiscard]] const char* repeats_name() const {
    return part_.laws.contains("calls") ? "calls" : "S";
  }

  /// For a sum over the supersteps, once their number has its law.
  [[nodiscard]] Law find_sum(const std::string& name, Among among, int most_terms) const {
    LawFinder::Question question = question_about(name, among, most_terms);
    const char* repeats = repeats_name();
    if (!part_.laws.at(repeats).formula.variable_names().empty())
      question.repeats = driver(repeats, 1);
    return finder_.find(question);
  }

  [[nodiscard]] LawFinder::Question question_about(const std::string& name, Among among,
                                                   int most_terms) const {
    LawFinder::Question question{.values = {}, .most_terms = most_terms};
    for (std::size_t run = 0; run < amounts_.size(); ++run) {
      const double value = amounts_[run].at(name);
      const bool tells = among == Among::all_runs ||
                         (p_of(run) > 1 && (among == Among::parallel_runs || value > 0));
      question.values.push_back(tells ? std::optional(value) : std::nullopt);
    }
    return question;
  }

  void fit_traffic() {
    add("S", find("S", Among::all_runs, 3));
    add("H", find_sum("H", Among::parallel_runs, 3));
    for (const char* name : {"requests", "kept"})
      add(name, find_sum(name, Among::parallel_runs, 2));
    for (const char* name : {"partners", "shared"}) add(name, find(name, Among::runs_with_it, 2));
    if (part_.laws.contains("shared"))
      add("addressed", find_sum("addressed", Among::parallel_runs, 3));
    if (std::ranges::any_of(
            model_.runs, [&](const RunSummary& run) { return run.parts[place_].steps.size() > 1; }))
      add("largest", find("largest", Among::runs_with_it, 2));
  }

  /// Whether a collective's `rule` gives the amount of each run, to within a fraction and so many
  /// words a superstep.
  [[nodiscard]] bool gives(const std::map<std::string, Law>& rule, const char* name,
                           double fraction, double words) const {
    for (std::size_t run = 0; run < amounts_.size(); ++run) {
      const Variables& seen = amounts_[run];
      const double given = traffic_over(value_lengths_in(run), seen, rule).at(name);
      if (seen.at("H") > 0 &&
          std::abs(given - seen.at(name)) > (fraction * seen.at(name)) + (words * seen.at("S")))
        return false;
    }
    return true;
  }

  [[nodiscard]] std::vector<ValueLength> value_lengths_in(std::size_t run) const {
    return value_lengths(model_.runs[run].parts[place_].steps, part_.collective);
  }

  [[nodiscard]] bool are_values_alike() const {
    for (std::size_t run = 0; run < amounts_.size(); ++run) {
      if (!are_alike(value_lengths_in(run))) return false;
    }
    return true;
  }

  /// Fits the size of a collective's value, if the collective's rule then gives the supersteps and
  /// the words of each run. Otherwise returns false.
  bool fit_as_collective() {
    std::map<std::string, Law> laws = rule_of(part_.collective, false);
    if (std::ranges::any_of(amounts_,
                            [](const Variables& seen) { return seen.at("requests") > 0; }) ||
        !gives(laws, "S", 0.05, 0) || !gives(laws, "H", 0.05, 1))
      return false;
    const Law value = find("value", Among::runs_with_it, 3);
    const bool is_constant = value.formula.variable_names().empty() && value.rivals.empty();
    if (is_constant && value.formula({}) == 0) return false;
    if (is_constant && value.formula({}) < two_stage_bytes && are_values_alike())
      laws = rule_of(part_.collective, true);
    add("value", value);
    part_.laws["calls"] = find("calls", Among::all_runs, 3);
    for (const char* name : {"S", "H"}) {
      // The rule leaves out the rounding to whole words.
      Law& law = laws.at(name);
      law.is_exact = gives(laws, name, 1e-9, 0);
      law.error = law.is_exact ? 0 : 1e-3;
    }
    part_.laws.merge(laws);
    part_.are_shares_reduced = part_.collective.ends_with("reduce");
    return true;
  }

  [[nodiscard]] LawFinder::Driver driver(const std::string& name, double complexity) const {
    LawFinder::Driver driver{name, {}, complexity};
    for (const Variables& amounts : amounts_) driver.values.push_back(amounts.at(name));
    for (const Variables& point : std::span(finder_.points()).subspan(amounts_.size()))
      driver.values.push_back(ModelPoint(model_, point).amounts(place_).likely.at(name));
    return driver;
  }

  /// A collective's S and H jump where it changes algorithm, which the compute before it does not.
  [[nodiscard]] LawFinder::Driver traffic_driver() const {
    constexpr double complexity = 0.5;
    if (!part_.laws.contains("value")) return driver("H", complexity);
    LawFinder::Driver bytes = driver("value", complexity);
    bytes.name = "calls*value";
    std::ranges::transform(bytes.values, driver("calls", 0).values, bytes.values.begin(),
                           std::multiplies());
    return bytes;
  }

  [[nodiscard]] Law find_compute() const {
    LawFinder::Question question{{}, Noise::measured};
    // Counts are exact, so a time that is a multiple of them extrapolates better than one with a
    // law of its own, found in noise.
    for (const auto& [name, complexity] :
         {std::pair("W", -2.5), {"bytes", -1.5}, {repeats_name(), -1.0}}) {
      if (part_.laws.contains(name) && !model_.runs[0].variables.contains(name))
        question.drivers.push_back(driver(name, complexity));
    }
    question.is_free_of_sizes = only_drives_a_gpu(model_, place_);
    if (part_.laws.contains("H") && !question.is_free_of_sizes)
      question.drivers.push_back(traffic_driver());
    for (const Variables& amounts : amounts_) question.values.emplace_back(amounts.at("compute"));
    if (is_in_the_main_loop()) {
      if (std::optional<Law> law = find_by_superstep(question)) return *std::move(law);
    }
    return finder_.find(question);
  }

  [[nodiscard]] bool is_in_the_main_loop() const {
    const Law& repeats = part_.laws.at(repeats_name());
    return std::ranges::any_of(repeats.formula.variable_names(), [&](const std::string& name) {
      return finder_.is_iteration_count(name);
    });
  }

  /// The first superstep of a loop also has the set-up before it, which in a short run hides how
  /// the time grows with the iterations. So the law is found for one of the later supersteps, and
  /// the set-up counts as so many more of these. Empty if no run has timed a later one.
  [[nodiscard]] std::optional<Law> find_by_superstep(LawFinder::Question question) const {
    const std::string repeats = repeats_name();
    double set_up_seconds = 0;
    double superstep_seconds = 0;
    for (std::size_t run = 0; run < amounts_.size(); ++run) {
      const double count = amounts_[run].at(repeats);
      const double seconds = amounts_[run].at("compute");
      const double first = seconds * model_.runs[run].parts[place_].first_compute_share;
      question.values[run].reset();
      if (count < 2) continue;
      const double later = (seconds - first) / (count - 1);
      question.values[run] = later;
      set_up_seconds += first - later;
      superstep_seconds += later;
    }
    if (superstep_seconds <= 0) return std::nullopt;
    const std::vector<double> counts = driver(repeats, 0).values;
    std::erase_if(question.drivers,
                  [&](const LawFinder::Driver& each) { return each.name == repeats; });
    for (LawFinder::Driver& each : question.drivers) {
      each.name += fmt::format("/max({}, 1)", repeats);
      std::ranges::transform(each.values, counts, each.values.begin(),
                             [](double sum, double count) { return sum / std::max(count, 1.0); });
    }
    question.is_of_one_iteration = true;
    Law law = finder_.find(question);
    const double extra = set_up_seconds / superstep_seconds;
    const std::string factor =
        extra > 0.05 ? fmt::format("({} + {:.3g})", repeats, extra) : repeats;
    const auto of_all = [&](const Formula& one) {
      return Formula(factor + "*(" + one.text() + ")");
    };
    law.formula = of_all(law.formula);
    std::ranges::transform(law.rivals, law.rivals.begin(), of_all);
    return law;
  }

  Model& model_;
  std::size_t place_;
  ModelPart& part_;
  const LawFinder& finder_;
  std::vector<Variables> amounts_;
};

}  // namespace

void fit_part(Model& model, std::size_t part, const LawFinder& finder) {
  PartFitter(model, part, finder).fit();
}

}  // namespace bsp::detail
