#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/core/output_file.hpp>
#include <bsp/core/time.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "tool/child.hpp"
#include "tool/commands.hpp"
#include "tool/values.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

struct Arguments {
  std::string ranks;
  std::vector<std::string> assignments;
  std::string folder;
  std::int64_t workers = -1;
  std::vector<std::string> words;
  bool json = false;
};

struct Run {
  int p;
  /// Without the folder and ".jsonl".
  std::string name;
  std::vector<std::string> words;
  std::map<std::string, double> parameters;

  /// Returns whether the words had a place for it.
  bool fill_in(const std::string& variable, const std::string& text) {
    const std::string mark = "{" + variable + "}";
    bool is_found = false;
    for (std::string& word : words) {
      for (std::size_t at = word.find(mark); at != std::string::npos;
           at = word.find(mark, at + text.size())) {
        word.replace(at, mark.size(), text);
        is_found = true;
      }
    }
    return is_found;
  }
};

std::vector<Run> plan_runs(const Arguments& arguments) {
  std::vector<Run> runs;
  for (const int p : parse_counts("--ranks", arguments.ranks))
    runs.emplace_back(Run{p, fmt::format("p{}", p), arguments.words, {}})
        .fill_in("p", std::to_string(p));
  for (const auto& [name, texts, values] : parse_assignments(arguments.assignments)) {
    std::vector<Run> varied;
    for (const Run& base : runs) {
      for (std::size_t i = 0; i < texts.size(); ++i) {
        Run& run = varied.emplace_back(base);
        if (!run.fill_in(name, texts[i]))
          throw WrongUsage(
              fmt::format("--set varies {0}, but the program's arguments have no {{{0}}}", name));
        run.name += fmt::format("-{}{}", name, texts[i]);
        run.parameters[name] = values[i];
      }
    }
    runs = std::move(varied);
  }
  return runs;
}

/// So that a fit knows of the parameters that the program does not declare itself.
void add_parameters(const fs::path& ledger, std::map<std::string, double> parameters) {
  if (parameters.empty()) return;
  for (const auto& [name, value] : bsp::Ledger::scan_records(ledger).parameters)
    parameters.erase(name);
  std::ofstream file(ledger, std::ios::app);
  if (!parameters.empty()) file << Json{{"record", "parameters"}, {"values", parameters}} << "\n";
  if (!file.flush()) throw bsp::FileError(ledger, "cannot write the parameters");
}

/// An earlier ledger is replaced only by a whole one. Returns its path.
fs::path rehearse_once(const Run& run, const Arguments& arguments) {
  const fs::path folder = arguments.folder;
  fs::path ledger = folder / (run.name + ".jsonl");
  const fs::path draft = fs::absolute(folder / (run.name + ".partial"));
  fs::remove(draft);
  Child child{
      run.words, {{"BSP_RANKS", std::to_string(run.p)}, {"BSP_LEDGER", draft}}, arguments.json};
  if (arguments.workers > 0) child.variables["BSP_WORKERS"] = std::to_string(arguments.workers);

  const std::string failure = run_child(child);
  const bool has_ledger = fs::exists(draft) && fs::file_size(draft) > 0;
  if (!has_ledger) fs::remove(draft);
  if (!failure.empty()) {
    throw bsp::Error(
        fmt::format("{} on {} ranks {}{}", run.words[0], run.p, failure,
                    has_ledger ? "; its ledger is " + (folder / draft.filename()).string() : ""));
  }
  if (!has_ledger)
    throw bsp::Error(run.words[0] +
                     " wrote no ledger: it ran no block of bsp's, or sets Options::ledger itself");
  add_parameters(draft, run.parameters);
  fs::rename(draft, ledger);
  return ledger;
}

int rehearse(const Arguments& arguments) {
  const std::vector<Run> runs = plan_runs(arguments);
  std::error_code error;
  fs::create_directories(arguments.folder, error);
  if (error) throw bsp::FileError(arguments.folder, "cannot make the folder: " + error.message());

  Json results = Json::array();
  for (const Run& run : runs) {
    fmt::print(stderr, "[{}/{}] {} rank{}: {}\n", results.size() + 1, runs.size(), run.p,
               run.p == 1 ? "" : "s", fmt::join(run.words, " "));
    const double start = bsp::clock_seconds();
    const std::string ledger = rehearse_once(run, arguments);
    const double seconds = bsp::clock_seconds() - start;
    fmt::print(stderr, "      wrote {} after {}\n", ledger, bsp::report::format_seconds(seconds));
    results.push_back(
        {{"p", run.p}, {"parameters", run.parameters}, {"ledger", ledger}, {"seconds", seconds}});
  }
  if (arguments.json)
    print(Json{{"runs", results}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  return exit_done;
}

}  // namespace

Action define_rehearse(CommandLine& command) {
  const auto arguments = std::make_shared<Arguments>();
  constexpr auto required = CommandLine::Need::required;
  command.text("--ranks", arguments->ranks, "The rank counts: 4,16,64, or 1..256 in doublings",
               required);
  command.texts("--set", arguments->assignments,
                "n=1e5,1e6 also runs with each of these for {n}; may be repeated");
  command.text("-o,--output", arguments->folder, "The folder for the ledgers", required);
  command.whole("--workers", arguments->workers, 1,
                "The threads that carry the ranks (default: all cores)");
  command.flag("--json", arguments->json, "List the ledgers as JSON");
  command.texts("PROGRAM", arguments->words,
                "After --: the program and its arguments, in which {p} is the rank count",
                required);
  return [arguments] { return rehearse(*arguments); };
}

}  // namespace apps::tool
