#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/report/table.hpp>
#include <bsp/runtime/rehearsal_limits.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/inputs.hpp"
#include "tool/launching/launcher.hpp"
#include "tool/launching/processes.hpp"
#include "tool/launching/program_file.hpp"
#include "tool/rehearsal/choice_of_way.hpp"
#include "tool/rehearsal/forecast.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using bsp::report::format_bytes;
using bsp::report::format_seconds;

struct RehearseArguments {
  std::string ranks;
  std::vector<std::string> assignments;
  std::vector<std::string> inputs;
  std::vector<std::string> words;
  Setting setting;
  bool by_processes = false;
  bool in_process = false;
};

/// Does the runs of a plan, one after another.
class Rehearsal {
 public:
  Rehearsal(const Plan& plan, const Setting& setting, Way way)
      : plan_(plan), setting_(setting), way_(way) {}

  /// Returns what --json lists.
  Json run_all() {
    for (const Run& run : plan_.runs)
      RunLedgers::check_place(setting_.folder, run.name, run.fill_in(plan_.pattern));
    if (way_ == Way::processes) require_room_for_processes();
    Json results = Json::array();
    for (const Run& run : plan_.runs) {
      require_memory(run);
      fmt::print(stderr, "[{}/{}] {} rank{}: {}\n", results.size() + 1, plan_.runs.size(), run.p,
                 run.p == 1 ? "" : "s", fmt::join(run.fill_in(plan_.pattern), " "));
      results.push_back(rehearse(run));
    }
    return results;
  }

 private:
  void require_room_for_processes() const {
    const std::string& program = plan_.pattern[0];
    if (const std::string obstacle = obstacle_to_recording(program); !obstacle.empty())
      throw bsp::Error(program + " " + obstacle);
    const std::string obstacle = obstacle_to_processes(std::ranges::max(plan_.runs, {}, &Run::p).p);
    if (!obstacle.empty())
      throw bsp::Error(obstacle + "; bsp fit predicts such a run from smaller ones");
  }

  [[nodiscard]] StartUpCost start_up_cost(const Run& run) const {
    return way_ == Way::processes ? StartUpCost::of(run.p) : StartUpCost{0, 0};
  }

  void require_memory(const Run& run) const {
    const double own_bytes = start_up_cost(run).bytes;
    const auto available = static_cast<double>(bsp::available_memory_bytes());
    const std::optional<double> need = memory_.need_beyond(run.sizes(), available - own_bytes);
    if (!need) return;
    throw bsp::Error(fmt::format(
        "{} on {} ranks would need about {} of memory, judging by the smaller runs, and {} is "
        "available; bsp fit predicts such a run from smaller ones",
        fmt::join(run.fill_in(plan_.pattern), " "), run.p, format_bytes(*need + own_bytes),
        format_bytes(available)));
  }

  /// Returns the seconds, or 0 if they are only those of the start.
  [[nodiscard]] double print_estimate(const Run& run) const {
    const auto [seconds, bytes] = start_up_cost(run);
    const double work_seconds = time_.likely(run.sizes());
    fmt::print(stderr, "      expect roughly {} and {}{}\n", format_seconds(seconds + work_seconds),
               format_bytes(bytes + memory_.likely(run.sizes())),
               work_seconds > 0 ? ", judging by the runs so far"
                                : " for MPI, and the program's own besides");
    return work_seconds > 0 ? seconds + work_seconds : 0;
  }

  /// Settles the way with the first run.
  std::unique_ptr<Attempt> attempt(const Run& run) {
    if (way_ == Way::in_process) return std::make_unique<Attempt>(plan_, run, setting_, way_);
    if (way_ == Way::in_process_unless_mpi) {
      auto first = std::make_unique<Attempt>(plan_, run, setting_, way_);
      const std::string reason = reason_for_processes(plan_, setting_, *first);
      way_ = reason.empty() ? Way::in_process : Way::processes;
      if (reason.empty()) return first;
      fmt::print(stderr, "      {} {}, so each rank gets a process\n", plan_.pattern[0], reason);
      require_room_for_processes();
    }
    return std::make_unique<Attempt>(plan_, run, setting_, way_,
                                     Attempt::Times{0, print_estimate(run)});
  }

  Json rehearse(const Run& run) {
    const std::unique_ptr<Attempt> done = attempt(run);
    const RunLedgers::Kept kept = done->keep();
    const double seconds = done->seconds();
    fmt::print(stderr, "      wrote {} after {}\n", kept.path, format_seconds(seconds));
    for (const std::string& path : kept.other_paths) fmt::print(stderr, "      and {}\n", path);
    if (kept.p != run.p) {
      print_warnings({fmt::format("{} has p = {}, since the program ran no block on {} ranks",
                                  kept.path, kept.p, run.p)});
    }
    memory_.add(run.sizes(), kept.data_bytes);
    time_.add(run.sizes(), std::max(seconds - start_up_cost(run).seconds, seconds / 4));
    return {{"p", run.p},
            {"parameters", run.parameters},
            {"way", way_ == Way::processes ? "processes" : "in-process"},
            {"ledger", kept.path},
            {"other_ledgers", kept.other_paths},
            {"seconds", seconds}};
  }

  const Plan& plan_;
  const Setting& setting_;
  Way way_;
  Forecast memory_;
  Forecast time_;
};

/// Only a warning, since a program may have placeholders of its own.
void warn_of_unfilled_placeholders(const std::vector<std::string>& words) {
  const std::regex placeholder(R"((?:^|[^$])\{([A-Za-z_]\w{0,30})\})");
  for (const std::string& word : words) {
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

void rehearse_all(const Plan& plan, const RehearseArguments& arguments) {
  Way way = arguments.in_process ? Way::in_process : Way::in_process_unless_mpi;
  if (arguments.by_processes) way = Way::processes;
  const Json results = Rehearsal(plan, arguments.setting, way).run_all();
  warn_of_other_runs(arguments.setting.folder);
  if (arguments.setting.stdout_to_stderr)
    print(Json{{"runs", results}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

int rehearse(const RehearseArguments& arguments) {
  if (arguments.by_processes && arguments.in_process)
    throw WrongUsage("--processes and --in-process exclude each other");
  if (is_launcher(arguments.words[0]))
    throw WrongUsage(fmt::format(
        "leave out {} and its options: bsp rehearse starts the ranks itself", arguments.words[0]));
  const Plan plan(arguments.words, arguments.ranks, arguments.assignments, arguments.inputs);
  warn_of_unfilled_placeholders(plan.runs.front().fill_in(plan.pattern));
  if (!arguments.by_processes)
    bsp::require_room_to_rehearse(std::ranges::max(plan.runs, {}, &Run::p).p);
  const std::string& folder = arguments.setting.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw bsp::FileError(folder, "cannot make the folder: " + error.message());

  try {
    std::optional<RehearsalLock> lock;
    if (may_be_one_of_several_tasks()) {
      lock.emplace(
          folder, fmt::format("{} {} {}", arguments.ranks, arguments.assignments, arguments.words));
    }
    if (lock && lock->is_held_by_another()) {
      fmt::print(stderr, "bsp: another task is doing this rehearsal, which needs no launcher\n");
    } else {
      rehearse_all(plan, arguments);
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
  command.text("--ranks COUNTS", arguments->ranks,
               "The rank counts to run: 4,16,64, or 1..256 in doublings", required);
  command.texts(
      "--set NAME=VALUES", arguments->assignments,
      "Run with each value in place of {NAME} in the arguments: n=1e5,1e6; may be repeated");
  command.text("-o,--output FOLDER", arguments->setting.folder, "The folder for the ledgers",
               required);
  command.whole("--workers", arguments->setting.workers, 1,
                "The ranks that run at once (default: the cores divided by --threads)");
  command.whole("--threads", arguments->setting.threads, 1,
                "The OpenMP threads of each rank (default: OMP_NUM_THREADS, or 1)");
  command.texts("--input FILE", arguments->inputs,
                "An input file in which {p} and {NAME} are to be filled in; may be repeated");
  command.flag("--processes", arguments->by_processes, "Always run each rank as an MPI process");
  command.flag("--in-process", arguments->in_process,
               "Always run all ranks in one process; only for bsp programs");
  command.flag("--json", arguments->setting.stdout_to_stderr,
               "List the ledgers as JSON; the program's output goes to standard error");
  command.texts("PROGRAM", arguments->words,
                "After --: the program and its arguments, in which {p} is the rank count",
                required);
  command.example("Record a program on 4 and on 16 ranks",
                  "bsp rehearse --ranks 4,16 -o runs -- ./my_program");
  command.example(
      "Vary the problem's size too, so that larger runs can be predicted",
      "bsp rehearse --ranks 4,9,16,36 --set n=64,96,128,192 -o heat -- bsp-heat --size {n}");
  return [arguments] { return rehearse(*arguments); };
}

}  // namespace apps::tool
