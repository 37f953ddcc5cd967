#include "common/application.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>

namespace apps {
namespace {

bool has_printed = false;

/// Called on rank 0 after a Refusal. A run that stopped before its result must end as a failure.
/// Otherwise its ledger would count as complete, and replace that of a successful run.
void fail_ledger_of_unfinished_run() {
  const char* ledger = std::getenv("BSP_LEDGER");
  if (!has_printed && ledger != nullptr && *ledger != '\0')
    throw bsp::Error("bsp: the run stopped before its result");
}

}  // namespace

void refuse_if_any(bsp::World& world, const std::string& complaint) {
  const int first = bsp::all_reduce(world, complaint.empty() ? world.size() : world.rank(),
                                    std::ranges::min, "check");
  if (first == world.size()) return;
  const std::string_view own =
      std::string_view(complaint).substr(world.rank() == first ? 0 : complaint.size());
  const bsp::Parts<char> text = bsp::all_gather(world, own, "refuse");
  throw Refusal({text.values().begin(), text.values().end()});
}

void refuse_file_errors(bsp::World& world, bsp::FunctionRef<void()> step) {
  std::string complaint;
  try {
    step();
  } catch (const bsp::FileError& error) {
    complaint = error.what();
  }
  refuse_if_any(world, complaint);
}

int run_block(bsp::Environment& environment, const std::string& program, bsp::Block block,
              std::source_location location) {
  // Ranks in one process all write it.
  std::atomic<int> status = exit_done;
  const auto guarded = [&](bsp::World& world) {
    try {
      block(world);
    } catch (const Refusal& error) {
      status = exit_failed;
      if (world.rank() != 0) return;
      fmt::print(stderr, "{}: {}\n", program, error.what());
      fail_ledger_of_unfinished_run();
    }
  };
  environment.spawn(guarded, location);
  return check_standard_output(program, status);
}

int run_application(CommandLine& command_line, int argc, char** argv,
                    const Application& application, std::source_location location) {
  if (command_line.print_definition_if_asked(argc, argv))
    return check_standard_output(command_line.name(), exit_done);
  bsp::Environment environment(argc, argv);
  const bool prints = environment.rank() == 0;
  if (const auto status = command_line.parse(argc, argv, prints))
    return check_standard_output(command_line.name(), *status);
  try {
    application.check();
  } catch (const WrongUsage& error) {
    if (prints) fmt::print(stderr, "{}: {}\n", command_line.name(), error.what());
    return exit_wrong_usage;
  }
  return run_block(environment, command_line.name(), application.block, location);
}

void print(const std::string& text) {
  has_printed = true;
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw bsp::FileError("standard output", std::generic_category().message(errno));
  }
}

int check_standard_output(const std::string& program, int status) {
  if (status != exit_done) return status;
  // A network file system may report a full disk only on close(), so a duplicate is closed.
  const bool fails_now =
      std::fflush(stdout) != 0 || (close(dup(STDOUT_FILENO)) != 0 && errno != EBADF);
  if (!fails_now && std::ferror(stdout) == 0) return status;
  fmt::print(stderr, "{}: standard output: {}\n", program,
             fails_now ? std::generic_category().message(errno) : "a write has failed");
  return exit_failed;
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "bsp: warning: {}\n", warning);
}

}  // namespace apps
