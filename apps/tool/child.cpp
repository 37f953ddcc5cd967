#include "tool/child.hpp"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace apps::tool {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string run_child(Child child) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!child.variables.contains({*entry, std::strcspn(*entry, "=")}))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : child.variables)
    environment.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (child.is_output_aside)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t process = 0;
  const int error = posix_spawnp(&process, child.words[0].c_str(), &actions, nullptr,
                                 pointers_to(child.words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return "cannot be run: " + std::generic_category().message(error);

  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR) return "cannot be waited for: " + std::generic_category().message(errno);
  }
  if (WIFEXITED(status))
    return WEXITSTATUS(status) == 0 ? "" : fmt::format("ended with status {}", WEXITSTATUS(status));
  return fmt::format("was ended by signal {}{}", WTERMSIG(status),
                     WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
}

}  // namespace apps::tool
