#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/core/time.hpp>
#include <bsp/report/table.hpp>
#include <bsp/runtime/rehearsal_limits.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"
#include "tool/rehearsal/child.hpp"
#include "tool/rehearsal/cores.hpp"
#include "tool/rehearsal/heap_counting.hpp"
#include "tool/rehearsal/launcher.hpp"
#include "tool/rehearsal/memory_forecast.hpp"
#include "tool/rehearsal/provenance.hpp"
#include "tool/rehearsal/rehearsal_folder.hpp"
#include "tool/values.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

struct RehearseArguments {
  std::string ranks;
  std::vector<std::string> assignments;
  std::string folder;
  std::int64_t workers = -1;
  std::int64_t threads = -1;
  std::vector<std::string> words;
  bool json = false;
};

struct Run {
  int p;
  /// The ledger's file name, without the folder and ".jsonl".
  std::string name;
  std::vector<std::string> words;
  std::map<std::string, double> parameters;

  [[nodiscard]] MemoryForecast::Sizes sizes() const {
    MemoryForecast::Sizes all = parameters;
    all["p"] = p;
    return all;
  }

  /// Replaces the placeholder {variable} in `words` by `text`. Returns whether it occurred.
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

std::vector<Run> plan_runs(const RehearseArguments& arguments) {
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

/// Thrown so that destructors tidy the folder before the signal ends the process.
class Interruption : public bsp::Error {
 public:
  Interruption(const std::string& message, int signal) : Error(message), signal_(signal) {}
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

/// Keeps the ledgers of a failed run, and returns the end of an error message that gives their
/// paths.
std::string note_on_partial(RunLedgers& ledgers) {
  const std::vector<std::string> paths = ledgers.keep_as_partial();
  if (paths.empty()) return "";
  return fmt::format("; its {} {}", paths.size() == 1 ? "ledger is" : "ledgers are",
                     fmt::join(paths, ", "));
}

RunLedgers::Kept rehearse_once(const Run& run, const RehearseArguments& arguments) {
  const Provenance provenance{arguments.words, run.words, executable_checksum(run.words)};
  RunLedgers ledgers(arguments.folder, run.name);
  Child child{run.words,
              {{"BSP_RANKS", std::to_string(run.p)}, {"BSP_LEDGER", ledgers.recording_path()}},
              arguments.json};
  share_out_cores(child, arguments.workers, arguments.threads);
  preload_heap_counter(child);

  ChildResult result = run_child(child);
  try {
    if (result.failure.empty()) result.failure = ledgers.find_fault();
    if (result.failure.empty()) return ledgers.keep(run.p, provenance, run.parameters);
  } catch (const std::runtime_error& error) {
    throw bsp::Error(error.what() + note_on_partial(ledgers));
  }
  const std::string message = fmt::format("{} on {} ranks {}{}", run.words[0], run.p,
                                          result.failure, note_on_partial(ledgers));
  if (result.interrupting_signal != 0) throw Interruption(message, result.interrupting_signal);
  throw bsp::Error(message);
}

void require_memory(const Run& run, const MemoryForecast& forecast) {
  using bsp::report::format_bytes;
  const auto available = static_cast<double>(bsp::available_memory_bytes());
  const std::optional<double> need = forecast.need_beyond(run.sizes(), available);
  if (!need) return;
  throw bsp::Error(fmt::format(
      "{} on {} ranks would need about {} of memory, judging by the smaller runs, and {} is "
      "available; bsp fit predicts such a run from smaller ones",
      fmt::join(run.words, " "), run.p, format_bytes(*need), format_bytes(available)));
}

void describe(const Run& run, const RunLedgers::Kept& kept, double seconds) {
  fmt::print(stderr, "      wrote {} after {}\n", kept.path, bsp::report::format_seconds(seconds));
  for (const std::string& path : kept.other_paths) fmt::print(stderr, "      and {}\n", path);
  if (kept.p != run.p) {
    print_warnings({fmt::format("{} has p = {}, since the program ran no block on {} ranks",
                                kept.path, kept.p, run.p)});
  }
}

/// Only a warning, since a program may have placeholders of its own.
void warn_of_unfilled_placeholders(const Run& run) {
  const std::regex placeholder(R"((?:^|[^$])\{([A-Za-z_]\w{0,30})\})");
  for (const std::string& word : run.words) {
    if (std::smatch found; std::regex_search(word, found, placeholder))
      print_warnings({fmt::format(
          "{{{0}}} reaches the program as it stands; --set {0}=VALUES would fill it in",
          found.str(1))});
  }
}

void warn_of_other_runs(const std::string& folder) {
  try {
    require_one_command(expand_folders({folder}));
  } catch (const bsp::FileError& error) {
    print_warnings({fmt::format("bsp fit will refuse {}: {}", folder, error.what())});
  }
}

void rehearse_all(const std::vector<Run>& runs, const RehearseArguments& arguments) {
  for (const Run& run : runs) RunLedgers::check_place(arguments.folder, run.name, run.words);
  MemoryForecast forecast;
  Json results = Json::array();
  for (const Run& run : runs) {
    require_memory(run, forecast);
    fmt::print(stderr, "[{}/{}] {} rank{}: {}\n", results.size() + 1, runs.size(), run.p,
               run.p == 1 ? "" : "s", fmt::join(run.words, " "));
    const double start = bsp::clock_seconds();
    const RunLedgers::Kept kept = rehearse_once(run, arguments);
    const double seconds = bsp::clock_seconds() - start;
    describe(run, kept, seconds);
    forecast.add(run.sizes(), kept.data_bytes);
    results.push_back({{"p", run.p},
                       {"parameters", run.parameters},
                       {"ledger", kept.path},
                       {"other_ledgers", kept.other_paths},
                       {"seconds", seconds}});
  }
  warn_of_other_runs(arguments.folder);
  if (arguments.json)
    print(Json{{"runs", results}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

int rehearse(const RehearseArguments& arguments) {
  const std::vector<Run> runs = plan_runs(arguments);
  warn_of_unfilled_placeholders(runs.front());
  bsp::require_room_to_rehearse(std::ranges::max(runs, {}, &Run::p).p);
  std::error_code error;
  fs::create_directories(arguments.folder, error);
  if (error) throw bsp::FileError(arguments.folder, "cannot make the folder: " + error.message());

  try {
    std::optional<RehearsalLock> lock;
    if (may_be_one_of_several_tasks()) {
      lock.emplace(arguments.folder, fmt::format("{} {} {}", arguments.ranks, arguments.assignments,
                                                 arguments.words));
    }
    if (lock && lock->is_held_by_another()) {
      fmt::print(stderr, "bsp: another task is doing this rehearsal, which needs no launcher\n");
    } else {
      rehearse_all(runs, arguments);
    }
  } catch (const Interruption& interruption) {
    fmt::print(stderr, "bsp: {}\n", interruption.what());
    // A shell stops its script only if the command has died of the signal.
    std::raise(interruption.signal());
    return exit_failed;
  }
  return exit_done;
}

}  // namespace

Action define_rehearse(CommandLine& command) {
  const auto arguments = std::make_shared<RehearseArguments>();
  constexpr auto required = CommandLine::Need::required;
  command.text("--ranks", arguments->ranks, "The rank counts: 4,16,64, or 1..256 in doublings",
               required);
  command.texts("--set", arguments->assignments,
                "n=1e5,1e6 also runs with each of these for {n}; may be repeated");
  command.text("-o,--output", arguments->folder, "The folder for the ledgers", required);
  command.whole("--workers", arguments->workers, 1,
                "The threads that carry the ranks (default: the cores divided by --threads)");
  command.whole("--threads", arguments->threads, 1,
                "OpenMP threads a rank (default: OMP_NUM_THREADS, or 1)");
  command.flag("--json", arguments->json, "List the ledgers as JSON");
  command.texts("PROGRAM", arguments->words,
                "After --: the program and its arguments, in which {p} is the rank count",
                required);
  return [arguments] { return rehearse(*arguments); };
}

}  // namespace apps::tool
