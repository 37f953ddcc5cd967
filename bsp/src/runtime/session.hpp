#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/ending.hpp"
#include "core/settings.hpp"
#include "runtime/engine.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// What an Environment and its contexts share: the job, its settings and its ledgers.
class Session {
 public:
  /// Collective. A bad setting on any rank is a failure on all.
  Session(std::unique_ptr<Job> job, const Options& options);

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// In a standalone job it first meets the other ranks, as the end of MPI does anyway.
  ~Session();

  [[nodiscard]] Job& job() { return *job_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Collective: a transport among all ranks. One that was given back is used again, since making
  /// one costs far more than a short block.
  [[nodiscard]] std::unique_ptr<Transport> lease();
  void give_back(std::unique_ptr<Transport> transport) noexcept;
  /// Collective: a leased transport, for what all ranks do between blocks.
  [[nodiscard]] Channel lease_lobby(Channel::Patience patience = Channel::Patience::between_blocks);
  /// If it was abandoned, the ranks have nowhere left to meet, and `lease` throws from now on.
  void return_lobby(Channel& lobby) noexcept;
  /// Collective over `lobby`: likewise among the first p ranks. Null on the others.
  [[nodiscard]] std::unique_ptr<Transport> lease_part(Channel& lobby, int p);

  /// Throws UsageError if MPI has ended.
  void require_running() const;
  /// Names the World whose block is running, or none, and returns the one before.
  Engine* set_running(Engine* engine);
  /// Collective, before a `call` that starts a context: if a block is running, makes sure that all
  /// ranks have come to that call in it.
  void meet_in_running_block(const Operation& call);
  /// Collective: waits for all ranks to be done. One that waits elsewhere learns of it, and all
  /// fail.
  void meet_at_end(Channel::Patience patience = Channel::Patience::sits_out);

  /// Collective over the transport's ranks. Fails on all of them if the ledger cannot be opened.
  [[nodiscard]] std::unique_ptr<Engine> make_engine(std::unique_ptr<Transport> transport);

  /// Collective: an engine among all ranks that may outlive its blocks.
  [[nodiscard]] std::unique_ptr<Engine> open_engine();
  /// For a context that its rank is done with, closed or not. Does not wait for any rank.
  void drop(Family& family) noexcept;

  /// Once all ranks know of the failure on a context's `channel`: ends a standalone job if one has
  /// caught it outside a block, and gone elsewhere. Returns false if that is to the program's end.
  [[nodiscard]] bool gather_after_failure(const Family& family, const Channel& channel);
  /// Collective, once all ranks know of the failure on `channel`. A standalone program prints the
  /// cause and exits; in a host application the failure is thrown.
  [[noreturn]] void give_up(const Channel& channel);
  /// That of the latest `give_up`.
  [[nodiscard]] const std::optional<std::string>& first_cause() const { return first_cause_; }

 private:
  void share_settings(Channel& lobby);
  [[nodiscard]] bool is_open_context(const Family& family) const;
  std::shared_ptr<LedgerFile> ledger_for(int p);
  void end();
  void on_exit_call(int status);

  // First, since the rest must go before MPI does.
  std::unique_ptr<Job> job_;
  Watchdog watchdog_;
  std::shared_ptr<Surroundings> surroundings_ = std::make_shared<Surroundings>();
  Settings& settings_ = surroundings_->settings;
  bool is_recording_ = false;
  bool has_recorded_ = false;
  std::optional<std::string> first_cause_;
  std::exception_ptr lobby_failure_;
  int rank_ = 0;
  int size_ = 0;
  std::unique_ptr<Transport> idle_;
  /// For the next context, so that `idle_` stays free for meeting between blocks.
  std::unique_ptr<Transport> spare_;
  std::unique_ptr<Transport> idle_part_;
  /// Those that came from `open_engine`, until they are dropped.
  std::vector<Family*> open_contexts_;
  Engine* running_ = nullptr;
  bool has_run_ = false;
  int exception_count_ = std::uncaught_exceptions();
  std::optional<ExitWatch> exit_watch_;
  /// On rank 0. The first is opened early, before its number of ranks is known.
  std::shared_ptr<LedgerFile> unused_ledger_;
  std::map<int, std::shared_ptr<LedgerFile>> ledgers_;
};

/// Carries the failure of a block on some of the ranks to the channel of all of them.
class PartFailure : public std::runtime_error {
 public:
  explicit PartFailure(const Channel& part)
      : std::runtime_error(part.first_cause()), exception_(part.failure()) {}
  [[nodiscard]] const std::exception_ptr& exception() const { return exception_; }

 private:
  std::exception_ptr exception_;
};

/// Runs `step`, and then has all ranks of `channel` agree on whether it threw on any.
/// Returns false if so.
bool succeeds_everywhere(Channel& channel, const Operation& purpose, FunctionRef<void()> step);

}  // namespace bsp::detail
