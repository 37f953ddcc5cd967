#include "cost/fit/next_rehearsal.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/core/ledger_detection.hpp>

#include "cost/fit/amounts.hpp"
#include "cost/json/json_fields.hpp"

namespace bsp::detail {
namespace {

using CommandWords = std::vector<std::string>;

/// What a laptop is taken to bear.
constexpr double most_rehearsed_bytes = 4.0 * (1 << 30);
constexpr double most_rehearsed_seconds = 600;
constexpr double most_rehearsed_ranks = 16384;
constexpr double most_rehearsed_processes = 512;

/// The number that stands in `filled` where `pattern` has its first placeholder, by that name.
std::optional<std::pair<std::string, double>> setting_in(const std::string& pattern,
                                                         const std::string& filled) {
  const std::size_t open = pattern.find('{');
  const std::size_t close = pattern.find('}', open);
  if (close == std::string::npos || pattern == filled || open >= filled.size()) return std::nullopt;
  const std::string number =
      filled.substr(open, filled.size() - open - (pattern.size() - close - 1));
  return std::pair(pattern.substr(open + 1, close - open - 1),
                   std::strtod(number.c_str(), nullptr));
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=./:{}").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain) && word.find("..") == std::string::npos)
    return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

/// The factor between successive rank counts to try, which keeps squares and cubes what they are.
double rank_factor_of(const Model& model) {
  for (const int power : {3, 2}) {
    const auto is_power = [&](const RunSummary& run) {
      const double p = run.variables.at("p");
      return std::pow(std::round(std::pow(p, 1.0 / power)), power) == p;
    };
    if (std::ranges::all_of(model.runs, is_power)) return std::exp2(power);
  }
  return 2;
}

/// The target, and points that lead from the largest run to it by factors that a program which took
/// the runs' sizes is likely to take.
std::vector<Variables> points_towards(const Model& model, const Variables& target) {
  constexpr std::size_t most_points = 200;
  std::vector<Variables> points{target};
  for (const auto& [name, range] : model.ranges) {
    std::vector<Variables> more;
    const double factor = name == "p" ? rank_factor_of(model) : 2;
    for (int step = 0; step < 8; ++step) {
      const double value = range.high * std::pow(factor, step);
      if (step > 0 && value > target.at(name)) break;
      for (Variables point : points) {
        point[name] = value;
        more.push_back(std::move(point));
      }
    }
    more.resize(std::min(more.size(), most_points));
    points = std::move(more);
  }
  points.insert(points.begin(), target);
  std::erase_if(points,
                [&](const Variables& point) { return ModelPoint(model, point).run() != nullptr; });
  return points;
}

std::string command_for(const Model& model, const Variables& point) {
  if (!model.rehearsal) {
    std::string text = fmt::format("a ledger of {} ranks", point.at("p"));
    for (const auto& [name, range] : model.ranges) {
      if (name != "p") text += fmt::format(" at {} = {:.12g}", name, point.at(name));
    }
    return text;
  }
  std::string text = fmt::format("bsp rehearse --ranks {}", point.at("p"));
  for (const auto& [name, value] : model.rehearsal->settings)
    text += " --set " + for_shell(fmt::format("{}={:.12g}", name, value(point)));
  for (const std::string& input : model.rehearsal->inputs) text += " --input " + for_shell(input);
  if (model.timing.threads > 1) text += fmt::format(" --threads {}", model.timing.threads);
  text += " -o " + for_shell(model.rehearsal->folder) + " --";
  for (const std::string& word : model.rehearsal->words) text += " " + for_shell(word);
  return printable(text);
}

}  // namespace

std::optional<RehearsalCommand> common_command(std::span<const std::string> paths,
                                               const LawFinder& finder) {
  RehearsalCommand command;
  std::map<std::string, LawFinder::Question> settings;
  for (std::size_t run = 0; run < paths.size(); ++run) {
    CommandWords pattern;
    CommandWords filled;
    std::map<std::string, double> values_set;
    try {
      const Json rehearsal = Json::parse(ledger_header(paths[run])).at("rehearsal");
      std::tie(pattern, filled) = std::pair(rehearsal.at("pattern").get<CommandWords>(),
                                            rehearsal.at("command").get<CommandWords>());
      values_set = rehearsal.value("set", values_set);
      command.inputs = rehearsal.value("inputs", command.inputs);
    } catch (const Json::exception&) {
      return std::nullopt;
    }
    if (run == 0) command.words = pattern;
    if (pattern != command.words || pattern.size() != filled.size()) return std::nullopt;
    for (std::size_t word = 0; word < pattern.size(); ++word) {
      const auto setting = setting_in(pattern[word], filled[word]);
      if (setting && setting->first != "p") values_set.insert(*setting);
    }
    for (const auto& [name, value] : values_set) {
      std::vector<std::optional<double>>& values = settings[name].values;
      values.resize(paths.size());
      values[run] = value;
    }
  }
  for (const auto& [name, question] : settings) {
    const Law law = finder.find(question);
    if (!law.is_exact) return std::nullopt;
    command.settings[name] = law.formula;
  }
  const std::filesystem::path folder = std::filesystem::path(paths[0]).parent_path();
  command.folder = folder.empty() ? "." : folder.string();
  return command;
}

std::string next_rehearsal(const Model& model, const Variables& target,
                           const std::function<RehearsalOutlook(const Variables&)>& outlook_of) {
  const double target_rank_bytes = std::max(outlook_of(target).memory_bytes, 1.0) / target.at("p");
  std::vector<std::pair<double, Variables>> merits;
  for (const Variables& point : points_towards(model, target)) {
    const auto [bytes, seconds, doubt] = outlook_of(point);
    const double load =
        std::max({bytes / most_rehearsed_bytes, seconds / most_rehearsed_seconds,
                  point.at("p") / (model.timing.is_from_mpi_calls ? most_rehearsed_processes
                                                                  : most_rehearsed_ranks)});
    // A rank's data decides more of its costs than the number of ranks does.
    const double unlikeness =
        std::abs(std::log(point.at("p") / target.at("p"))) +
        (2 * std::abs(std::log(std::max(bytes, 1.0) / point.at("p") / target_rank_bytes)));
    // If nothing is within reach, the smallest run is named. The target itself settles all.
    const double gain = point == target ? HUGE_VAL : std::exp(doubt - (unlikeness / 2));
    merits.emplace_back(load > 1 ? -load : gain, point);
  }
  if (merits.empty()) return "";
  const auto& [merit, point] = *std::ranges::max_element(merits);
  if (merit >= 0) return command_for(model, point);
  const RehearsalOutlook outlook = outlook_of(point);
  return fmt::format("{}  # large: up to {:.3g} GiB, and about {:.0f} min of one core",
                     command_for(model, point), outlook.memory_bytes / 0x1p30,
                     std::ceil(outlook.compute_seconds / 60));
}

}  // namespace bsp::detail
