#include "runtime/session/session.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {

bool succeeds_everywhere(Channel& channel, const Operation& purpose, FunctionRef<void()> step) {
  try {
    step();
    channel.exchange(purpose);
  } catch (const PartFailure& part) {
    channel.fail(part.exception(), part.what());
  } catch (...) {
    channel.fail(std::current_exception(), own_message_of(std::current_exception()));
  }
  channel.announce_and_wait();
  return !channel.has_failed();
}

Session::Session(std::unique_ptr<Job> job, const Options& options)
    : job_(std::move(job)), watchdog_(*job_) {
  const InRuntime in_runtime;
  // Even a rank with a bad setting has to connect, to tell the others.
  std::exception_ptr bad_setting;
  try {
    settings_ = resolve(options);
  } catch (...) {
    bad_setting = std::current_exception();
  }
  Channel channel = lease_job_channel();
  rank_ = channel.transport().rank();
  size_ = channel.transport().size();
  watchdog_.set_rank(rank_, size_);
  rank_state_->rank = rank_;
  rank_state_->rank_in_node = job_->rank_in_node();
  rank_state_->gpu_turn = job_->gpu_turn();
  rank_state_->has_host = !job_->is_standalone() && channel.transport().worker_count() == 0;

  const bool started = succeeds_everywhere(channel, "the making of an Environment", [&] {
    if (bad_setting) std::rethrow_exception(bad_setting);
    if (settings_.ranks > 0 && channel.transport().worker_count() == 0)
      throw UsageError(cannot_rehearse("bsp::attach"));
    share_settings(channel, options);
  });
  if (!started) give_up(channel);
  idle_ = channel.release();

  if (job_->is_standalone() && job_->side_channel() != nullptr)
    exit_watch_.emplace([this](int status) { on_exit_call(status); });
  if (rank_ != 0) return;
  for (const std::string& warning : unknown_variable_warnings()) warn(warning);
}

Session::~Session() {
  // Skip the final barrier during unwinding: the other ranks may be anywhere, and the launcher will
  // end them.
  if (exit_watch_ && std::uncaught_exceptions() <= exception_count_) end();
}

void Session::share_settings(Channel& job_channel, const Options& options) {
  // A launcher need not pass variables to other nodes, so rank 0 decides.
  struct Decision {
    double timeout_seconds;
    std::uint32_t records;
    bool checks;
    Backend device;
    std::optional<bool> cuda_aware_mpi;
  };
  const bool has_processes = job_channel.transport().worker_count() == 0;
  is_traced_ = has_processes && active_tracer() != nullptr;
  const Decision own{settings_.timeout_seconds, !is_traced_ && !settings_.ledger.empty(),
                     settings_.check, settings_.device, settings_.cuda_aware_mpi};
  if (rank_ == 0 && own.records != 0)
    unused_ledger_ = std::make_shared<LedgerFile>(settings_.ledger);
  const Inbound& inbound = job_channel.exchange("the making of an Environment",
                                                {.share = rank_ == 0 ? bytes_of(own) : Bytes{}});
  const auto decision = load<Decision>(inbound.shares[0].bytes.data());
  is_recording_ = is_traced_ || decision.records != 0;
  if (decision.records != 0 && !job_->is_standalone() && has_processes)
    host_clock_ = std::make_shared<HostClock>();
  settings_.check = decision.checks;
  settings_.device = options.device.value_or(decision.device);
  settings_.cuda_aware_mpi = decision.cuda_aware_mpi;
  watchdog_.set_timeout(decision.timeout_seconds);
}

void Session::require_running() const {
  if (job_->is_over()) throw UsageError("bsp: a block cannot run after MPI_Finalize");
}

std::unique_ptr<Transport> Session::lease() {
  require_running();
  for (DeviceHook* device : rank_state_->devices) device->post_messages();
  if (job_channel_failure_) std::rethrow_exception(job_channel_failure_);
  if (idle_) return std::move(idle_);
  if (spare_) return std::move(spare_);
  return print_if_it_throws([&] { return job_->connect(settings_.shared_memory); });
}

Channel Session::lease_job_channel(Channel::WaitPolicy policy) {
  return {lease(), watchdog_, {.policy = policy}};
}

void Session::return_job_channel(Channel& job_channel) noexcept {
  if (job_channel.is_abandoned()) job_channel_failure_ = job_channel.failure();
  give_back(job_channel.release());
}

std::unique_ptr<Transport> Session::lease_part(Channel& job_channel, int p) {
  const bool is_member = rank_ < p;
  const bool lacks_one = is_member && (!idle_part_ || idle_part_->size() != p);
  const Outbound own{.control = {.flags = lacks_one ? flag::lacks_transport : 0}};
  if ((job_channel.exchange("the start of a spawn", own).control.flags & flag::lacks_transport) ==
      0)
    return is_member ? std::move(idle_part_) : nullptr;
  idle_part_.reset();
  return job_channel.transport().split(is_member ? 0 : -1, rank_);
}

void Session::give_back(std::unique_ptr<Transport> transport) noexcept {
  if (!transport || job_->is_over()) return;
  // `trim` frees only what was unused since its previous call, so it takes two to free everything.
  transport->trim();
  transport->trim();
  if (transport->size() < size_) {
    idle_part_ = std::move(transport);
  } else {
    (idle_ ? spare_ : idle_) = std::move(transport);
  }
}

Engine* Session::set_running(Engine* engine) {
  // Exit handlers run in reverse order of registration. Registering again puts ours before the
  // destructor of a static Environment, whose construction has finished by this point.
  if (exit_watch_ && !std::exchange(has_run_, true)) ExitWatch::renew();
  rank_state_->is_in_block = engine != nullptr;
  return std::exchange(running_, engine);
}

void Session::barrier_in_running_block(const Operation& call) {
  if (running_ == nullptr) return;
  require_running();
  if (running_->channel().size() < size_) {
    running_->channel().throw_usage(
        fmt::format("{} needs all {} ranks, but was called inside a block on {}", call.name, size_,
                    running_->channel().size()));
  }
  running_->channel().require_usable();
  running_->channel().require_none_started(call.name);
  try {
    running_->channel().exchange(call);
  } catch (...) {
    running_->fail(std::current_exception());
    throw;
  }
}

std::unique_ptr<Engine> Session::open_engine() {
  // Creating a transport blocks on all ranks, with no watchdog and no failure reporting. So the
  // ranks first pass a barrier on the existing transport, which is kept free for this purpose. The
  // usual policy lets the timeout catch a rank that is stuck before the block.
  Channel job_channel = lease_job_channel(Channel::WaitPolicy::usual);
  if (!succeeds_everywhere(job_channel, "Environment::open", [] {})) {
    return_job_channel(job_channel);
    give_up(job_channel);
  }
  std::unique_ptr<Transport> transport = lease();
  return_job_channel(job_channel);
  std::unique_ptr<Engine> engine = make_engine(std::move(transport));
  open_contexts_.push_back(&engine->context());
  return engine;
}

bool Session::is_open_context(const ContextState& context) const {
  return std::ranges::count(open_contexts_, &context) > 0;
}

void Session::drop(ContextState& context) noexcept {
  std::erase(open_contexts_, &context);
  context.depart();
  // The transport is not kept for reuse: a rank with an unannounced failure could not keep its own,
  // and all ranks must agree on whether the next Context creates a new one.
  std::ignore = context.close();
}

void Session::barrier_at_end(Channel::WaitPolicy policy) {
  // Contexts can still be open here, since exit() does not unwind the stack.
  while (!open_contexts_.empty()) drop(*open_contexts_.back());
  // With no usable transport, skip the barrier: creating one would block on all ranks.
  if (!idle_ || job_channel_failure_) return;
  Channel job_channel = lease_job_channel(policy);
  if (!succeeds_everywhere(job_channel, "the end of the program", [] {})) give_up(job_channel);
  job_channel.conclude("the end of the program");
}

void Session::end() {
  if (job_->is_over()) return;
  const InRuntime in_runtime;
  barrier_at_end(Channel::WaitPolicy::between_blocks);
  spare_.reset();
  idle_part_.reset();
  job_->finish();
}

void Session::on_exit_call(int status) {
  if (running_ != nullptr && !job_->is_over()) {
    watchdog_.end_job(
        running_->channel().fault(fmt::format("exit({}) was called inside a block", status)),
        status == 0 ? EXIT_FAILURE : status);
  }
  // Any other status makes the launcher end the job.
  if (status == 0) end();
}

std::unique_ptr<Engine> Session::make_engine(std::unique_ptr<Transport> transport) {
  std::shared_ptr<Recorder> recorder;
  if (is_recording_) {
    RecordingStart start{.is_first = !has_recorded_,
                         .memory = MemoryCount::of_running_rank(),
                         .host = host_clock_,
                         .is_traced = is_traced_};
    const UncountedMemory uncounted;
    const int p = transport->size();
    start.resident_bytes = RecordingStart::resident_bytes_for(*transport);
    const Nanoseconds arrived = now();
    std::shared_ptr<LedgerFile> file;
    Channel channel(std::move(transport), watchdog_, {});
    if (!succeeds_everywhere(channel, "the opening of a Context",
                             [&] { file = rank_ == 0 && !is_traced_ ? ledger_for(p) : nullptr; })) {
      if (p == size_) give_up(channel);
      throw PartFailure(channel);
    }
    // In the first Context the ranks wait for the ledger's file, and the host has not been timed.
    if (host_clock_ && has_recorded_) start.wait = now() - arrived;
    has_recorded_ = true;
    recorder = std::make_shared<Recorder>(channel.transport(), std::move(file), start);
    // Rank 0 has begun to time the threads of a shared process, and no rank may start some before.
    if (channel.transport().worker_count() > 0) channel.exchange("the opening of a Context");
    transport = channel.release();
  }
  auto context = std::make_shared<ContextState>(rank_state_, std::move(recorder));
  return std::make_unique<Engine>(
      std::move(context),
      std::make_shared<Channel>(std::move(transport), watchdog_, Channel::Identity()));
}

std::shared_ptr<LedgerFile> Session::ledger_for(int p) {
  std::shared_ptr<LedgerFile>& file = ledgers_[p];
  if (!file) file = std::move(unused_ledger_);
  if (!file) file = std::make_shared<LedgerFile>(settings_.ledger);
  return file;
}

bool Session::gather_after_failure(const ContextState& context, const Channel& channel) {
  if (!exit_watch_ || !is_open_context(context)) return true;
  Channel job_channel = lease_job_channel();
  job_channel.fail(channel.failure(), channel.first_cause());
  job_channel.announce_and_wait();
  const bool are_all_here =
      (job_channel.transport().inbound().control.flags & Control::mismatch) == 0;
  return_job_channel(job_channel);
  return are_all_here;
}

void Session::give_up(const Channel& channel) {
  first_cause_ = channel.first_cause();
  if (!job_->is_standalone()) channel.rethrow();
  if (rank_ == 0) print_fatal_message(channel.first_cause());
  std::fflush(stdout);
  job_->finish();
  exit_unwatched(EXIT_FAILURE);
}

}  // namespace bsp::detail
