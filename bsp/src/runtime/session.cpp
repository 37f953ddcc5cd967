#include "runtime/session.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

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
    const std::string message = message_of(std::current_exception());
    channel.fail(std::current_exception(), is_own_message(message) ? message : "bsp: " + message);
  }
  channel.announce();
  return !channel.has_failed();
}

Session::Session(std::unique_ptr<Job> job, const Options& options) : job_(std::move(job)) {
  // Even a rank with a bad setting has to connect, to tell the others.
  std::exception_ptr bad_setting;
  try {
    settings_ = resolve(options);
  } catch (...) {
    bad_setting = std::current_exception();
  }
  Channel channel(lease());
  rank_ = channel.transport().rank();
  size_ = channel.transport().size();
  surroundings_->rank = rank_;
  surroundings_->rank_in_node = job_->rank_in_node();

  const bool started = succeeds_everywhere(channel, "the making of an Environment", [&] {
    if (bad_setting) std::rethrow_exception(bad_setting);
    const bool records = rank_ == 0 && !settings_.ledger.empty();
    if (records) unused_ledger_ = std::make_shared<LedgerFile>(settings_.ledger);
    // A launcher need not pass variables to other nodes, so rank 0 decides.
    const Outbound decision{.share = records ? bytes_of(records) : Bytes{}};
    is_recording_ = !channel.exchange("the making of an Environment", 0, decision).shares.empty();
  });
  if (!started) give_up(channel);
  idle_ = channel.release();

  if (rank_ != 0) return;
  for (const std::string& warning : unknown_variable_warnings()) warn(warning);
}

std::unique_ptr<Transport> Session::lease() {
  return idle_ ? std::move(idle_) : job_->connect(settings_.shared_memory);
}

void Session::give_back(std::unique_ptr<Transport> transport) noexcept {
  if (!transport || transport->size() != size_) return;
  idle_ = std::move(transport);
  // The first call only starts the period in which nothing is needed.
  idle_->trim();
  idle_->trim();
}

std::unique_ptr<Engine> Session::make_engine(std::unique_ptr<Transport> transport) {
  std::shared_ptr<Recorder> recorder;
  if (is_recording_) {
    const int p = transport->size();
    std::shared_ptr<LedgerFile> file;
    Channel channel(std::move(transport));
    if (!succeeds_everywhere(channel, "the opening of a Context",
                             [&] { file = rank_ == 0 ? ledger_for(p) : nullptr; })) {
      if (p == size_) give_up(channel);
      throw PartFailure(channel);
    }
    transport = channel.release();
    recorder = std::make_shared<Recorder>(*transport, std::move(file),
                                          !std::exchange(has_recorded_, true));
  }
  auto family = std::make_shared<Family>(surroundings_, std::move(recorder));
  return std::make_unique<Engine>(
      std::move(family), std::make_shared<Channel>(std::move(transport)), std::vector<int>());
}

std::shared_ptr<LedgerFile> Session::ledger_for(int p) {
  std::shared_ptr<LedgerFile>& file = ledgers_[p];
  if (!file) file = std::move(unused_ledger_);
  if (!file) file = std::make_shared<LedgerFile>(settings_.ledger);
  return file;
}

void Session::give_up(const Channel& channel) {
  first_cause_ = channel.first_cause();
  if (!job_->is_standalone()) channel.rethrow();
  std::fflush(stdout);
  if (rank_ == 0) std::fputs((channel.first_cause() + "\n").c_str(), stderr);
  job_->finish();
  std::exit(EXIT_FAILURE);
}

}  // namespace bsp::detail
