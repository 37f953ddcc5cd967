#include "runtime/rehearsal.hpp"

#include <cstdio>
#include <cstdlib>

#include <bsp/core/error.hpp>

#include "core/system.hpp"
#include "runtime/session.hpp"
#include "runtime/wording.hpp"
#include "transport/fibers/fiber_transport.hpp"

namespace bsp::detail {
namespace {

void require_no_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && std::strtol(value, nullptr, 10) > 1) {
      throw UsageError("bsp: BSP_RANKS runs all ranks in one process, but a launcher has started " +
                       std::string(value) + "; leave out one of the two");
    }
  }
}

std::string present_cause() {
  const std::string message = message_of(std::current_exception());
  return is_own_message(message) ? message : "bsp: " + message;
}

}  // namespace

Rehearsal::Rehearsal(const Options& options) {
  std::string cause;
  try {
    const Settings settings = resolve(options);
    require_no_launcher();
    const int cores = available_cores();
    crew_ = std::make_unique<Crew>(settings.ranks, settings.workers > 0 ? settings.workers : cores,
                                   settings.stack_bytes);
    Crew& crew = *crew_;
    if (crew.worker_count() > cores && !settings.ledger.empty())
      warn("with more workers than cores, the ledger's compute times include waiting for one");
    sessions_.resize(size());
    const auto meeting = std::make_shared<Meeting>(size());
    crew.run([&](int rank) {
      try {
        sessions_[rank] =
            std::make_shared<Session>(std::make_unique<FiberJob>(crew, meeting, rank), options);
      } catch (...) {
        if (rank == 0) cause = present_cause();
      }
    });
  } catch (...) {
    cause = present_cause();
  }
  if (!cause.empty()) give_up(cause);
}

void Rehearsal::spawn(int p, Block block, std::source_location location) {
  if (crew_->is_running())
    throw UsageError("spawn was called from inside a block, which BSP_RANKS does not allow");
  std::string cause;
  try {
    crew_->run([&](int rank) {
      try {
        Environment(sessions_[rank]).spawn(p, block, location);
      } catch (...) {
        // All ranks know the first cause by now.
        if (rank == 0) cause = sessions_[0]->first_cause().value_or(present_cause());
      }
    });
  } catch (...) {
    cause = present_cause();
  }
  if (!cause.empty()) give_up(cause);
}

void Rehearsal::give_up(const std::string& cause) {
  std::fflush(stdout);
  std::fputs((cause + "\n").c_str(), stderr);
  std::exit(EXIT_FAILURE);
}

}  // namespace bsp::detail
