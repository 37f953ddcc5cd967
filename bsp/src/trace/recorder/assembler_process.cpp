#include "trace/recorder/assembler_process.hpp"

#include <array>
#include <filesystem>
#include <system_error>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/recorder/mpi_library.hpp"

namespace bsp::detail::trace {
namespace {

/// It lies beside this library in a build tree, and in a folder below it when installed.
std::string assembler_path() {
  namespace fs = std::filesystem;
  const fs::path folder =
      fs::canonical(locate_code(reinterpret_cast<const void*>(&assembler_path)).module_path)
          .parent_path();
  const fs::path beside = folder / "bsp-assemble";
  return fs::exists(beside) ? beside : folder / "bsp" / "bsp-assemble";
}

}  // namespace

AssemblerProcess::AssemblerProcess(const std::string& ledger_path) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  std::array<std::string, 3> words{assembler_path(), ledger_path, "--when-input-ends"};
  const std::array<char*, 4> pointers{words[0].data(), words[1].data(), words[2].data(), nullptr};
  // The environment may preload this library, but may also say where the assembler's own lie.
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  pid_t process = 0;
  // Not fork(), which some networks' drivers do not survive.
  const int error =
      posix_spawn(&process, pointers[0], &actions, nullptr, pointers.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  // It detaches itself, so that the program never meets a child that it does not know.
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) throw std::system_error(ECANCELED, std::generic_category(), words[0]);
  socket_ = ends[0];
}

AssemblerProcess::~AssemblerProcess() {
  shutdown(socket_, SHUT_WR);
  char unused = 0;
  while (read(socket_, &unused, 1) < 0 && errno == EINTR) continue;
  close(socket_);
}

}  // namespace bsp::detail::trace
