#pragma once

#include <stdexcept>
#include <string>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/environment.hpp>

#include "common/command_line.hpp"

// The main function that the applications share, and their collective error handling.

namespace apps {

/// A failure that every rank throws in the same superstep, such as a bad input file.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Collective: if `complaint` is not empty on some rank, all ranks throw a Refusal with the
/// complaint of the lowest such rank.
void refuse_if_any(bsp::World& world, const std::string& complaint);

/// Collective: runs `step`, which must not sync, and turns a bsp::FileError on any rank into a
/// Refusal.
void refuse_file_errors(bsp::World& world, bsp::FunctionRef<void()> step);

/// Runs `block` on all ranks, and prints a Refusal once. Returns the exit status.
[[nodiscard]] int run_block(bsp::Environment& environment, const std::string& program,
                            bsp::Block block,
                            std::source_location location = std::source_location::current());

struct Application {
  /// Checks the parsed arguments, and throws WrongUsage.
  bsp::FunctionRef<void()> check;
  bsp::Block block;
};

/// Parses and checks the arguments, printing help or a mistake once, and then calls `run_block`.
[[nodiscard]] int run_application(CommandLine& command_line, int argc, char** argv,
                                  const Application& application,
                                  std::source_location location = std::source_location::current());

/// Prints `text` on standard output. Throws bsp::FileError if that fails, as on a full disk.
void print(const std::string& text);

/// Flushes standard output, and returns `status`. If `status` is `exit_done` but some output was
/// lost, prints an error and returns `exit_failed` instead.
[[nodiscard]] int check_standard_output(const std::string& program, int status);

/// Prints each warning as a line on standard error.
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace apps
