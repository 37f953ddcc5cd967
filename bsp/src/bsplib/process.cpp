#include "bsplib/process.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "bsplib/misuse.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::bsplib {

using namespace detail;

Process& Process::get() {
  // Never destroyed: the other processes leave by exit(), whose handlers still need it.
  static auto* const process = new Process;
  return *process;
}

void Process::start(int* argc, char*** argv) {
  if (session_) return;
  // MPI is started first, since that tells bsp rehearse to use processes.
  auto job = join_launched_job(argc, argv);
  if (asks_for_ranks_in_process({})) {
    throw UsageError(
        "BSP_RANKS runs all ranks in one process, where they would share this program's globals; "
        "unset it, and use bsprun -n P, or bsp rehearse");
  }
  session_ = std::make_shared<Session>(std::move(job), Options());
  if (session_->job().is_standalone())
    exit_watch_.emplace([this](int status) { on_exit_call(status); });
}

int Process::available() {
  start(nullptr, nullptr);
  return session_->size();
}

void Process::init(void (*spmd)(), int argc, char** argv) {
  if (has_begun_) throw UsageError("it was called after bsp_begin");
  if (spmd == nullptr) throw UsageError("the SPMD function is NULL");
  start(argv != nullptr ? &argc : nullptr, &argv);
  if (session_->rank() == 0) return;
  spmd();
  throw UsageError(has_begun_ ? "the SPMD function returned without calling bsp_end"
                              : "the SPMD function returned without calling bsp_begin");
}

std::int64_t Process::agree(Channel& job_channel, std::int64_t own) {
  const bool sends_share = session_->rank() == 0 || own == has_exited;
  const std::span<const Share> shares =
      job_channel.exchange("bsp_begin", {.share = sends_share ? bytes_of(own) : Bytes()}).shares;
  const auto first = load<std::int64_t>(shares[0].bytes.data());
  if (first != has_exited && shares.size() > 1) {
    throw Misuse("bsp_begin",
                 fmt::format("process {} has exited before it. Every process runs main as far as "
                             "bsp_init, and only process 0 has input, so call bsp_init first",
                             shares[1].first_rank));
  }
  return first;
}

void Process::begin(std::int64_t most) {
  if (std::exchange(has_begun_, true)) throw UsageError("it may be called only once");
  start(nullptr, nullptr);
  if (session_->rank() == 0 && most < 1)
    throw UsageError(fmt::format("maxprocs is {}, but must be at least 1", most));

  std::unique_ptr<Transport> transport;
  {
    Channel job_channel = session_->lease_job_channel();
    const std::int64_t asked = agree(job_channel, most);
    if (asked >= session_->size()) {
      transport = job_channel.release();
    } else if (asked != has_exited) {
      transport = session_->lease_part(job_channel, static_cast<int>(asked));
      session_->give_back(job_channel.release());
    }
  }
  if (!transport) leave();
  spmd_ = std::make_unique<Spmd>(session_->make_engine(std::move(transport)));
  running = spmd_.get();
}

void Process::end() {
  session_->give_back(spmd_->end());
  running = nullptr;
  spmd_.reset();
  if (session_->rank() != 0) leave();
  session_->barrier_at_end();
  if (session_->job().is_standalone()) finish();
}

void Process::finish() {
  exit_watch_.reset();
  session_->job().finish();
}

void Process::leave() {
  // Open MPI's launcher can hang if one process aborts while another is in MPI_Finalize.
  session_->barrier_at_end();
  // Finalise MPI even if the program initialised it, since this process never returns to the
  // program's own MPI_Finalize.
  finish();
  std::exit(EXIT_SUCCESS);
}

void Process::on_exit_call(int status) {
  if (session_->job().is_over()) return;
  if (running != nullptr) {
    stop(fmt::format("bsp_end: process {}, superstep {}: exit({}) came before it", session_->rank(),
                     running->superstep(), status),
         status == 0 ? EXIT_FAILURE : status);
  }
  try {
    Channel job_channel = session_->lease_job_channel();
    std::ignore = agree(job_channel, has_exited);
  } catch (...) {
    stop_for_exception("bsp_begin");
  }
  session_->job().finish();
}

void Process::stop_for_exception(const char* primitive) {
  try {
    throw;
  } catch (const Misuse& misuse) {
    primitive = misuse.primitive;
  } catch (...) {  // NOLINT(bugprone-empty-catch): `primitive` is already right
  }
  std::string cause = message_of(std::current_exception());
  if (is_own_message(cause)) {
    cause.erase(0, cause.find(' ') + 1);
  } else if (running != nullptr) {
    cause =
        fmt::format("process {}, superstep {}: {}", running->rank(), running->superstep(), cause);
  }
  stop(fmt::format("{}: {}", primitive, cause));
}

void Process::stop(const std::string& message, int status) {
  if (session_ && !session_->job().is_over()) session_->watchdog().end_job(message, status);
  print_fatal_message(message);
  exit_unwatched(status);
}

}  // namespace bsp::bsplib
