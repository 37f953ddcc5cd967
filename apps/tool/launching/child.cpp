#include "tool/launching/child.hpp"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bsp/core/time.hpp>
#include <bsp/report/table.hpp>

#include "common/parse.hpp"
#include "tool/launching/launcher.hpp"

// A supervisor process stands between the tool and the child. It outlives a tool that is killed,
// and adopts what a wrapper script has started. A process group would not do: outside the
// terminal's own group, a child could neither read from it nor be suspended with the tool.

namespace apps::tool {
namespace {

/// Comes from the tool, or from its death.
constexpr int order_to_end = SIGUSR1;
constexpr double seconds_to_end = 2;

struct sigaction inherited_hangup;

/// The outcome of the child, in memory that the tool, the supervisor and the child share.
struct Report {
  int start_error = 0;
  int status = SIGKILL;
  double peak_bytes = 0;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Child& child) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!child.variables.contains(name) && !is_launcher_variable(name))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : child.variables) {
    if (!value.empty()) environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

/// SIGCHLD, and those of SIGTERM, SIGINT and SIGHUP that are not ignored (nohup ignores SIGHUP).
sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, signal);
  }
  return signals;
}

/// Like fork(), but the new process gets `signal` when this one dies.
pid_t fork_dependent(int signal) {
  const pid_t parent = getpid();
  const pid_t process = fork();
  if (process == 0 && (prctl(PR_SET_PDEATHSIG, signal) != 0 || getppid() != parent)) _exit(1);
  return process;
}

void signal_own_children(int signal) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto process = parse_all<pid_t>(entry.path().filename().string());
    std::string line;
    if (!process || !std::getline(std::ifstream(entry.path() / "stat"), line)) continue;
    // The fields are "PID (NAME) STATE PARENT", and a name may hold anything.
    char state = 0;
    pid_t parent = 0;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) kill(*process, signal);
  }
}

/// Ends all descendants, by SIGKILL if they outlast the deadline. This process is a subreaper, so
/// it inherits the children of each child that ends, and signals them in turn.
void end_descendants(int signal) {
  const double deadline = bsp::clock_seconds() + seconds_to_end;
  signal_own_children(signal);
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (bsp::clock_seconds() > deadline) {
      signal_own_children(SIGKILL);
    } else if (ended > 0) {
      signal_own_children(SIGTERM);
    }
    if (ended == 0) usleep(10'000);
  }
}

[[noreturn]] void exec_child(Child& child, const sigset_t& mask, Report& report) {
  std::vector<std::string> environment = environment_of(child);
  if (child.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  if (const int nothing = child.is_silent ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
      nothing >= 0) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  }
  if (child.input >= 0) dup2(child.input, STDIN_FILENO);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvpe(child.words[0].c_str(), pointers_to(child.words).data(), pointers_to(environment).data());
  report.start_error = errno;
  _exit(1);
}

[[noreturn]] void supervise(Child& child, const sigset_t& child_mask, Report& report) noexcept {
  sigset_t signals = awaited_signals();
  sigaddset(&signals, order_to_end);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t process = fork_dependent(SIGKILL);
  if (process == 0) exec_child(child, child_mask, report);
  if (process < 0) report.start_error = errno;
  for (bool is_running = process > 0; is_running;) {
    const int signal = sigwaitinfo(&signals, nullptr);
    if (signal > 0 && signal != SIGCHLD) {
      end_descendants(signal == order_to_end ? SIGTERM : signal);
      break;
    }
    int status = 0;
    rusage usage{};
    for (pid_t ended = 0; is_running && (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
      if (ended != process) continue;
      report.status = status;
      report.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
      is_running = false;
      if (child.ends_descendants) end_descendants(SIGTERM);
    }
  }
  _exit(0);
}

/// Returns the interrupting signal, or 0.
int wait_for(pid_t supervisor, const sigset_t& signals, const Child& child) {
  int interruption = 0;
  const double start = bsp::clock_seconds();
  while (waitpid(supervisor, nullptr, WNOHANG) == 0) {
    constexpr timespec second{1, 0};
    const int signal = sigtimedwait(&signals, nullptr, &second);
    if (signal < 0 && child.on_progress && !child.on_progress(bsp::clock_seconds() - start))
      kill(supervisor, order_to_end);
    if (signal <= 0 || signal == SIGCHLD) continue;
    interruption = signal;
    kill(supervisor, signal);
  }
  return interruption;
}

/// The number of processes that the OOM killer has ended, for the system's or a cgroup's limit.
long out_of_memory_kills() {
  std::ifstream file("/proc/vmstat");
  for (std::string word; file >> word && word != "oom_kill";) continue;
  long count = 0;
  file >> count;
  return count;
}

std::string failure_of(const Report& report, bool was_memory_short) {
  if (report.start_error != 0)
    return "cannot be run: " + std::generic_category().message(report.start_error);
  if (report.status == 0) return "";
  const bool has_exited = WIFEXITED(report.status);
  // A shell reports death by a signal as exit status 128 plus the signal's number.
  const int signal = has_exited ? WEXITSTATUS(report.status) - 128 : WTERMSIG(report.status);
  if (signal == SIGKILL && was_memory_short) {
    return fmt::format("ran out of memory: the system killed it when it held {}",
                       bsp::report::format_bytes(report.peak_bytes));
  }
  return has_exited ? fmt::format("ended with status {}", WEXITSTATUS(report.status))
                    : fmt::format("was ended by signal {} ({})", signal, strsignal(signal));
}

}  // namespace

void save_inherited_hangup() {
  sigaction(SIGHUP, nullptr, &inherited_hangup);
}

std::string become(Child child) {
  sigaction(SIGHUP, &inherited_hangup, nullptr);
  for (const auto& [name, value] : child.variables) setenv(name.c_str(), value.c_str(), 1);
  execvp(child.words[0].c_str(), pointers_to(child.words).data());
  return std::generic_category().message(errno);
}

ChildResult run_child(Child child) {
  void* const memory =
      mmap(nullptr, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return {failure_of({.start_error = errno}, false)};
  const auto unmap = [](Report* report) { munmap(report, sizeof(Report)); };
  const std::unique_ptr<Report, decltype(unmap)> report(new (memory) Report, unmap);
  const long earlier_kills = out_of_memory_kills();

  // SIGCHLD may have been inherited as ignored, and then there would be no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  sigaction(SIGHUP, &inherited_hangup, nullptr);
  const sigset_t signals = awaited_signals();
  sigset_t earlier_mask;
  sigprocmask(SIG_BLOCK, &signals, &earlier_mask);
  const pid_t supervisor = fork_dependent(order_to_end);
  if (supervisor == 0) supervise(child, earlier_mask, *report);
  if (supervisor < 0) report->start_error = errno;
  const int interruption = supervisor > 0 ? wait_for(supervisor, signals, child) : 0;
  sigprocmask(SIG_SETMASK, &earlier_mask, nullptr);

  if (interruption != 0)
    return {fmt::format("was interrupted ({})", strsignal(interruption)), interruption};
  return {failure_of(*report, out_of_memory_kills() > earlier_kills)};
}

}  // namespace apps::tool
