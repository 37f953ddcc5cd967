#include "trace/recorder/interception.hpp"

#include <filesystem>
#include <memory>

#include <sys/syscall.h>
#include <unistd.h>

#include "core/system.hpp"
#include "trace/recorder/assembler_process.hpp"
#include "trace/recorder/mpi_library.hpp"
#include "trace/recorder/recorder.hpp"

namespace bsp::detail::trace {
namespace {

// Plain pointers, so that nothing is destroyed in a program that exits without MPI_Finalize, or in
// a child of fork().
constinit Recorder* recorder = nullptr;
constinit AssemblerProcess* assembler = nullptr;
/// Set while a rehearsal's rank starts or ends MPI: how long it then sleeps at least.
constinit std::atomic<useconds_t> least_sleep_microseconds = 0;
constinit bool is_starting = false;

long number_in_variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : std::max(0L, std::strtol(text, nullptr, 10));
}

/// Open MPI waits for its launcher in sleeps of 0.1 ms. Hundreds of ranks that do so leave the
/// launcher, and the ranks yet to start, no time.
Word pass_on_sleeping_longer(const Arguments& arguments, AnyFunction function) {
  if (number_in_variable("BSP_TURNS") > 0)
    least_sleep_microseconds = 100 * number_in_variable("OMPI_COMM_WORLD_SIZE");
  const Word result = arguments.pass_to(function);
  least_sleep_microseconds = 0;
  return result;
}

std::uint64_t anonymous_bytes() {
  return 1024 * number_after("/proc/self/status", "RssAnon:").value_or(0);
}

void start_recording(const std::string& ledger_path, std::uint64_t mpi_bytes) {
  const Recorder::Setup setup{folder_for(ledger_path),
                              static_cast<int>(number_in_variable("BSP_TURNS")), mpi_bytes};
  if (std::error_code ignored; is_other(std::filesystem::status(ledger_path, ignored)))
    refuse("cannot record to " + ledger_path +
           ": it must be a plain file, since the ranks' traces are kept beside it");
  try {
    std::filesystem::create_directory(setup.trace_folder);
    auto started = std::make_unique<Recorder>(setup);
    // After a rehearsal the tool assembles the ledger.
    if (started->rank() == 0 && setup.workers == 0) assembler = new AssemblerProcess(ledger_path);
    recorder = started.release();
  } catch (const std::system_error& error) {
    // A job of its own that a recorded rank starts inherits the variable.
    if (error.code() != std::errc::device_or_resource_busy)
      refuse("cannot record to " + ledger_path + ": " + error.what());
    warn("another job is recording to " + ledger_path + ", so this one is not recorded");
    return;
  }
  recorder->start();
}

Word start_mpi(const Arguments& arguments, AnyFunction function) {
  // MPICH's Fortran bindings call the C names.
  if (std::exchange(is_starting, true)) return arguments.pass_to(function);
  require_own_mpi();
  const std::uint64_t bytes_before = anonymous_bytes();
  const Word result = pass_on_sleeping_longer(arguments, function);
  const char* ledger_path = std::getenv("BSP_LEDGER");
  int is_running = 0;
  PMPI_Initialized(&is_running);
  if (ledger_path == nullptr || *ledger_path == '\0' || is_running == 0) return result;
  MPI_Comm parent{};
  PMPI_Comm_get_parent(&parent);
  if (parent == MPI_COMM_NULL)
    start_recording(std::filesystem::absolute(ledger_path),
                    std::max(anonymous_bytes(), bytes_before) - bytes_before);
  return result;
}

Word end_mpi(const Arguments& arguments, AnyFunction function) {
  if (recorder == nullptr) return arguments.pass_to(function);
  recorder->finish(arguments);
  // Closing the trace shows it to other hosts, and MPI_Finalize waits for all ranks.
  delete std::exchange(recorder, nullptr);
  const Word result = pass_on_sleeping_longer(arguments, function);
  delete std::exchange(assembler, nullptr);
  return result;
}

/// Runs at exit. The process that `bsp record` became may be a script, whose child is the program.
[[gnu::destructor]] void warn_if_nothing_was_recorded() {
  const char* ledger_path = std::getenv("BSP_LEDGER");
  if (is_starting || ledger_path == nullptr ||
      number_in_variable("BSP_RECORDED_PROCESS") != getpid() || access(ledger_path, F_OK) == 0 ||
      access(folder_for(ledger_path).c_str(), F_OK) == 0)
    return;
  warn("nothing was recorded: the program did not call MPI_Init, or not in a shared library");
}

}  // namespace

Word intercept(Arguments& arguments, AnyFunction function) {
  if (arguments.role() == Role::init) [[unlikely]]
    return start_mpi(arguments, function);
  if (arguments.role() == Role::finalize) [[unlikely]]
    return end_mpi(arguments, function);
  if (recorder == nullptr || Recorder::is_inside()) return arguments.pass_to(function);
  return recorder->record(arguments, function);
}

extern "C" {

/// See SuperstepTracer::finder_name.
[[gnu::visibility("default")]] SuperstepTracer* bsp_superstep_tracer_2() {
  return recorder;
}

[[gnu::visibility("default")]] bool bsp_set_in_runtime_1(bool is_in_runtime) {
  return recorder != nullptr && recorder->set_in_runtime(is_in_runtime);
}

/// Open MPI calls this whenever it waits in a rehearsal.
[[gnu::visibility("default")]] int sched_yield() noexcept {
  if (recorder != nullptr && recorder->let_others_run()) return 0;
  return static_cast<int>(syscall(SYS_sched_yield));
}

[[gnu::visibility("default")]] int usleep(useconds_t useconds) {
  const useconds_t length = std::max<useconds_t>(useconds, least_sleep_microseconds);
  const timespec time{length / 1'000'000, length % 1'000'000 * 1000L};
  return nanosleep(&time, nullptr);
}
}

}  // namespace bsp::detail::trace
