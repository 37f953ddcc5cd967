// bsp-assemble LEDGER [--when-input-ends] turns the traces in LEDGER.trace into LEDGER. It is no
// command for users: the recorder starts it, and so do `bsp record` and `bsp rehearse`.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <vector>

#include <unistd.h>

#include "core/system.hpp"
#include "trace/assembler/assembler.hpp"
#include "trace/format.hpp"

namespace {

/// Goes on in a new process, which a launcher that ends the job leaves alone.
void detach() {
  const pid_t process = fork();
  if (process != 0) _exit(process < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  setsid();
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  // The rank's connections and its lock on the trace must end with it.
  using Entries = std::filesystem::directory_iterator;
  for (const std::filesystem::path& path :
       std::vector<std::filesystem::path>(Entries("/proc/self/fd"), {})) {
    if (const int descriptor = std::stoi(path.filename()); descriptor > STDERR_FILENO)
      close(descriptor);
  }
}

void wait_for_end_of_input() {
  char unused = 0;
  while (read(STDIN_FILENO, &unused, 1) > 0) continue;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace bsp::detail;
  const std::span<char*> words(argv, argc);
  if (words.size() < 2) {
    print_error_line("bsp-assemble is a part of bsp record");
    return 2;
  }
  // Or libdw would ask a server on the network for the debugging information of each library.
  unsetenv("DEBUGINFOD_URLS");
  // Or the ledger, being among this program's arguments, would pass for an input.
  unsetenv("BSP_LEDGER");
  try {
    if (words.size() > 2) {
      // A path that cannot take the ledger must show before the run.
      {
        const LedgerFile trial(words[1]);
      }
      detach();
      wait_for_end_of_input();
    }
    LedgerFile ledger(words[1]);
    trace::assemble(trace::folder_for(words[1]), ledger);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    print_error_line(std::string("bsp: ") + error.what());
    return EXIT_FAILURE;
  }
}
