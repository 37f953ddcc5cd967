#include "common/application.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>

namespace apps {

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
  int status = exit_done;
  const auto guarded = [&](bsp::World& world) {
    try {
      block(world);
    } catch (const Refusal& error) {
      if (world.rank() == 0) fmt::print(stderr, "{}: {}\n", program, error.what());
      status = exit_failed;
    }
  };
  environment.spawn(guarded, location);
  return check_standard_output(program, status);
}

int run_application(CommandLine& command_line, int argc, char** argv,
                    const Application& application, std::source_location location) {
  bsp::Environment environment(argc, argv);
  const bool speaks = environment.rank() == 0;
  if (const auto status = command_line.parse(argc, argv, speaks))
    return check_standard_output(command_line.name(), *status);
  try {
    application.check();
  } catch (const WrongUsage& error) {
    if (speaks) fmt::print(stderr, "{}: {}\n", command_line.name(), error.what());
    return exit_wrong_usage;
  }
  return run_block(environment, command_line.name(), application.block, location);
}

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw bsp::FileError("standard output", std::generic_category().message(errno));
  }
}

int check_standard_output(const std::string& program, int status) {
  if (status != exit_done) return status;
  std::string cause;
  if (std::fflush(stdout) != 0) {
    cause = std::generic_category().message(errno);
  } else if (std::ferror(stdout) != 0) {
    cause = "a write has failed";
  } else if (const int copy = dup(STDOUT_FILENO); copy >= 0 && close(copy) != 0) {
    // A network file system reports a full disk when any descriptor of the file is closed.
    cause = std::generic_category().message(errno);
  }
  if (cause.empty()) return status;
  fmt::print(stderr, "{}: standard output: {}\n", program, cause);
  return exit_failed;
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "bsp: warning: {}\n", warning);
}

}  // namespace apps
