#include "runtime/session.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/system.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {

bool succeeds_everywhere(Channel& channel, const Operation& purpose, FunctionRef<void()> step) {
  try {
    step();
    channel.exchange(purpose, 0, {});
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
  // Even a rank with a bad setting has to connect, to tell the others.
  std::exception_ptr bad_setting;
  try {
    settings_ = resolve(options);
  } catch (...) {
    bad_setting = std::current_exception();
  }
  Channel channel = lease_lobby();
  rank_ = channel.transport().rank();
  size_ = channel.transport().size();
  watchdog_.set_place(rank_, size_);
  surroundings_->rank = rank_;
  surroundings_->rank_in_node = job_->rank_in_node();

  const bool started = succeeds_everywhere(channel, "the making of an Environment", [&] {
    if (bad_setting) std::rethrow_exception(bad_setting);
    if (settings_.ranks > 0 && channel.transport().worker_count() == 0)
      throw UsageError(cannot_rehearse("bsp::attach"));
    share_settings(channel);
  });
  if (!started) give_up(channel);
  idle_ = channel.release();

  if (job_->is_standalone() && job_->side_channel() != nullptr)
    exit_watch_.emplace([this](int status) { on_exit_call(status); });
  if (rank_ != 0) return;
  for (const std::string& warning : unknown_variable_warnings()) warn(warning);
}

Session::~Session() {
  // During unwinding the others may be anywhere, and the launcher ends them.
  if (exit_watch_ && std::uncaught_exceptions() <= exception_count_) end();
}

void Session::share_settings(Channel& lobby) {
  // A launcher need not pass variables to other nodes, so rank 0 decides.
  struct Decision {
    double timeout_seconds;
    std::uint32_t records;
    std::uint32_t checks;
  };
  const Decision own{settings_.timeout_seconds, !settings_.ledger.empty(), settings_.check};
  if (rank_ == 0 && own.records != 0)
    unused_ledger_ = std::make_shared<LedgerFile>(settings_.ledger);
  const Inbound& inbound = lobby.exchange("the making of an Environment", 0,
                                          {.share = rank_ == 0 ? bytes_of(own) : Bytes{}});
  const auto decision = load<Decision>(inbound.shares[0].bytes.data());
  is_recording_ = decision.records != 0;
  settings_.check = decision.checks != 0;
  watchdog_.set_timeout(decision.timeout_seconds);
}

void Session::require_running() const {
  if (job_->is_over()) throw UsageError("bsp: a block cannot run after MPI_Finalize");
}

std::unique_ptr<Transport> Session::lease() {
  require_running();
  if (lobby_failure_) std::rethrow_exception(lobby_failure_);
  if (idle_) return std::move(idle_);
  if (spare_) return std::move(spare_);
  return said_if_it_fails([&] { return job_->connect(settings_.shared_memory); });
}

Channel Session::lease_lobby(Channel::Patience patience) {
  return {lease(), watchdog_, {.patience = patience}};
}

void Session::return_lobby(Channel& lobby) noexcept {
  if (lobby.is_abandoned()) lobby_failure_ = lobby.failure();
  give_back(lobby.release());
}

std::unique_ptr<Transport> Session::lease_part(Channel& lobby, int p) {
  constexpr std::uint32_t lacks_one_flag = Control::mismatch << 1;
  const bool is_member = rank_ < p;
  const bool lacks_one = is_member && (!idle_part_ || idle_part_->size() != p);
  const Outbound own{.control = {.flags = lacks_one ? lacks_one_flag : 0}};
  if ((lobby.exchange("the start of a spawn", 0, own).control.flags & lacks_one_flag) == 0)
    return is_member ? std::move(idle_part_) : nullptr;
  idle_part_.reset();
  return lobby.transport().split(is_member ? 0 : -1, rank_);
}

void Session::give_back(std::unique_ptr<Transport> transport) noexcept {
  if (!transport || job_->is_over()) return;
  // The first call only starts the period in which nothing is needed.
  transport->trim();
  transport->trim();
  if (transport->size() < size_) {
    idle_part_ = std::move(transport);
  } else {
    (idle_ ? spare_ : idle_) = std::move(transport);
  }
}

Engine* Session::set_running(Engine* engine) {
  // A static Environment is complete by now, and its destructor would otherwise come first.
  if (exit_watch_ && !std::exchange(has_run_, true)) ExitWatch::renew();
  surroundings_->is_in_block = engine != nullptr;
  return std::exchange(running_, engine);
}

void Session::meet_in_running_block(const Operation& call) {
  if (running_ == nullptr) return;
  require_running();
  if (running_->size() < size_) {
    running_->throw_usage(fmt::format("{} needs all {} ranks, but was called inside a block on {}",
                                      call.name, size_, running_->size()));
  }
  running_->meet(call);
}

std::unique_ptr<Engine> Session::open_engine() {
  // To make a transport is to wait for all ranks, unheard; so they first meet on the one they have,
  // which stays free for that. A rank that is stuck before a block has to be found by the timeout.
  Channel lobby = lease_lobby(Channel::Patience::usual);
  if (!succeeds_everywhere(lobby, "Environment::open", [] {})) {
    return_lobby(lobby);
    give_up(lobby);
  }
  std::unique_ptr<Transport> transport = lease();
  return_lobby(lobby);
  std::unique_ptr<Engine> engine = make_engine(std::move(transport));
  open_contexts_.push_back(&engine->family());
  return engine;
}

bool Session::is_open_context(const Family& family) const {
  return std::ranges::count(open_contexts_, &family) > 0;
}

void Session::drop(Family& family) noexcept {
  std::erase(open_contexts_, &family);
  family.depart();
  // The transport is not given back: a rank that has failed unheard could not do so, and all ranks
  // must agree on whether the next context makes a new one.
  std::ignore = family.close();
}

void Session::meet_at_end(Channel::Patience patience) {
  // After a call of exit(), nothing has destroyed them.
  while (!open_contexts_.empty()) drop(*open_contexts_.back());
  // Without it, to make another would be to wait for all ranks.
  if (!idle_ || lobby_failure_) return;
  Channel lobby = lease_lobby(patience);
  if (!succeeds_everywhere(lobby, "the end of the program", [] {})) give_up(lobby);
  lobby.conclude("the end of the program", 0);
}

void Session::end() {
  if (job_->is_over()) return;
  meet_at_end(Channel::Patience::between_blocks);
  spare_.reset();
  idle_part_.reset();
  job_->finish();
}

void Session::on_exit_call(int status) {
  if (running_ != nullptr && !job_->is_over()) {
    watchdog_.end_job(running_->fault(fmt::format("exit({}) was called inside a block", status)),
                      status == 0 ? EXIT_FAILURE : status);
  }
  // Any other status makes the launcher end the job.
  if (status == 0) end();
}

std::unique_ptr<Engine> Session::make_engine(std::unique_ptr<Transport> transport) {
  std::shared_ptr<Recorder> recorder;
  if (is_recording_) {
    const int p = transport->size();
    const std::uint64_t start_bytes = Recorder::start_bytes_of(*transport);
    std::shared_ptr<LedgerFile> file;
    Channel channel(std::move(transport), watchdog_, {});
    if (!succeeds_everywhere(channel, "the opening of a Context",
                             [&] { file = rank_ == 0 ? ledger_for(p) : nullptr; })) {
      if (p == size_) give_up(channel);
      throw PartFailure(channel);
    }
    transport = channel.release();
    recorder = std::make_shared<Recorder>(*transport, std::move(file),
                                          !std::exchange(has_recorded_, true), start_bytes);
  }
  auto family = std::make_shared<Family>(surroundings_, std::move(recorder));
  return std::make_unique<Engine>(
      std::move(family),
      std::make_shared<Channel>(std::move(transport), watchdog_, Channel::Identity()));
}

std::shared_ptr<LedgerFile> Session::ledger_for(int p) {
  std::shared_ptr<LedgerFile>& file = ledgers_[p];
  if (!file) file = std::move(unused_ledger_);
  if (!file) file = std::make_shared<LedgerFile>(settings_.ledger);
  return file;
}

bool Session::gather_after_failure(const Family& family, const Channel& channel) {
  if (!exit_watch_ || !is_open_context(family)) return true;
  Channel lobby = lease_lobby();
  lobby.fail(channel.failure(), channel.first_cause());
  lobby.announce_and_wait();
  const bool are_all_here = (lobby.transport().inbound().control.flags & Control::mismatch) == 0;
  return_lobby(lobby);
  return are_all_here;
}

void Session::give_up(const Channel& channel) {
  first_cause_ = channel.first_cause();
  if (!job_->is_standalone()) channel.rethrow();
  if (rank_ == 0) say_last_words(channel.first_cause());
  std::fflush(stdout);
  job_->finish();
  exit_unwatched(EXIT_FAILURE);
}

}  // namespace bsp::detail
