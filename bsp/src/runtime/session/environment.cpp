#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/environment.hpp>

#include "core/memory/memory_scope.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/session/rehearsal.hpp"
#include "runtime/session/session.hpp"

namespace bsp {

using detail::Session;

namespace {

void run_once(Context context, Block block, std::source_location location) {
  context.run(block, location);
  context.close();
}

}  // namespace

Environment::Environment(const Options& options) {
  start(nullptr, nullptr, options);
}

Environment::Environment(int argc, char** argv, const Options& options) {
  start(&argc, &argv, options);
}

void Environment::start(int* argc, char*** argv, const Options& options) {
  if (detail::asks_for_ranks_in_process(options)) {
    const bool counts_memory = detail::MemoryCount::is_possible();
    const detail::UncountedMemory uncounted;
    rehearsal_ = std::make_shared<detail::Rehearsal>(options, counts_memory);
  } else {
    session_ = std::make_shared<Session>(detail::join_launched_job(argc, argv), options);
  }
}

Environment::Environment(std::shared_ptr<Session> session) : session_(std::move(session)) {}

int Environment::available_ranks() const {
  return rehearsal_ ? rehearsal_->size() : session().size();
}

int Environment::rank() const {
  return rehearsal_ ? 0 : session().rank();
}

Context Environment::open() {
  if (rehearsal_) detail::Rehearsal::give_up(detail::cannot_rehearse("Environment::open"));
  const auto paused_host = session().pause_host();
  session().barrier_in_running_block("Environment::open");
  Context context(session_, session().open_engine());
  context.close_before_finalize();
  return context;
}

void Environment::spawn(Block block, std::source_location location) {
  spawn(available_ranks(), block, location);
}

void Environment::spawn(int p, Block block, std::source_location location) {
  if (rehearsal_) {
    rehearsal_->spawn(p, block, location);
    return;
  }
  const auto paused_host = session().pause_host();
  session().barrier_in_running_block("Environment::spawn");
  if (p == available_ranks()) {
    run_once({session_, session().make_engine(session().lease())}, block, location);
    return;
  }
  detail::Channel all = session().lease_job_channel(detail::Channel::WaitPolicy::outside_block);
  const bool succeeded = succeeds_everywhere(all, "the end of a spawn", [&] {
    if (p < 1 || p > available_ranks()) {
      throw UsageError(
          fmt::format("bsp: spawn asks for {} ranks, but can have 1 to {}; "
                      "mpirun -np, or BSP_RANKS, sets how many there are",
                      p, available_ranks()));
    }
    const auto& asked = all.exchange("the start of a spawn", {.share = detail::bytes_of(p)});
    if (const int first = detail::load<int>(asked.shares[0].bytes.data()); first != p) {
      throw UsageError(fmt::format("bsp: spawn asks for {} ranks on rank {}, but for {} on rank 0",
                                   p, rank(), first));
    }
    if (auto part = session().lease_part(all, p)) {
      run_once({session_, session().make_engine(std::move(part))}, block, location);
    }
  });
  if (succeeded) all.conclude("the end of a spawn");
  session().return_job_channel(all);
  if (!succeeded) session().give_up(all);
}

Session& Environment::session() const {
  if (!session_) throw UsageError("bsp: use of an Environment that has been moved from");
  return *session_;
}

}  // namespace bsp
