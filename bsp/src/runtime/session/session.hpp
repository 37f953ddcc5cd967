#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/process_exit.hpp"
#include "core/settings.hpp"
#include "runtime/superstep/engine.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// What an Environment and its contexts share: the job, its settings and its ledgers.
class Session {
 public:
  /// Collective. A bad setting on any rank is a failure on all.
  Session(std::unique_ptr<Job> job, const Options& options);

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// In a standalone job it first waits for the other ranks, as MPI_Finalize would anyway.
  ~Session();

  [[nodiscard]] Job& job() { return *job_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Collective: returns a transport among all ranks. One from `give_back` is reused, since
  /// creating a transport costs far more than a short block.
  [[nodiscard]] std::unique_ptr<Transport> lease();
  void give_back(std::unique_ptr<Transport> transport) noexcept;
  /// Collective: returns a channel over a leased transport, for exchanges between blocks.
  [[nodiscard]] Channel lease_job_channel(
      Channel::WaitPolicy policy = Channel::WaitPolicy::between_blocks);
  /// Gives back the channel's transport. If the channel was abandoned, the ranks can no longer
  /// synchronise, and every later `lease` throws.
  void return_job_channel(Channel& job_channel) noexcept;
  /// Collective over `job_channel`: like `lease`, but among the first p ranks. Null on the others.
  [[nodiscard]] std::unique_ptr<Transport> lease_part(Channel& job_channel, int p);

  /// Keep the result during a call from the host application, whose time that is not.
  [[nodiscard]] HostClock::Pause pause_host() const { return HostClock::Pause(host_clock_); }

  /// Throws UsageError if MPI has ended.
  void require_running() const;
  /// Sets the Engine whose block is running, or null for none. Returns the previous one.
  Engine* set_running(Engine* engine);
  /// Collective, before a `call` that starts a Context. If a block is running, checks with a
  /// barrier on its World that all ranks have reached that call.
  void barrier_in_running_block(const Operation& call);
  /// Collective: the barrier at the end of the program. If a rank is in another call instead, all
  /// fail.
  void barrier_at_end(Channel::WaitPolicy policy = Channel::WaitPolicy::outside_block);

  /// Collective over the transport's ranks. Fails on all of them if the ledger cannot be opened.
  [[nodiscard]] std::unique_ptr<Engine> make_engine(std::unique_ptr<Transport> transport);

  /// Collective: an engine among all ranks that may outlive its blocks.
  [[nodiscard]] std::unique_ptr<Engine> open_engine();
  /// Releases a Context, whether or not it was closed. Does not wait for any rank.
  void drop(ContextState& context) noexcept;

  /// Call this once all ranks know of the failure on a Context's `channel`. In a standalone job it
  /// waits for the ranks of a Context from `open_engine`, since one may have caught the exception
  /// outside a block and continued. The job ends if that rank does not arrive. Returns false if it
  /// arrives from another call, such as the end of the program.
  [[nodiscard]] bool gather_after_failure(const ContextState& context, const Channel& channel);
  /// Collective, once all ranks know of the failure on `channel`. A standalone program prints the
  /// cause and exits; in a host application the failure is thrown.
  [[noreturn]] void give_up(const Channel& channel);
  /// The error message of the latest `give_up`.
  [[nodiscard]] const std::optional<std::string>& first_cause() const { return first_cause_; }

 private:
  void share_settings(Channel& job_channel, const Options& options);
  [[nodiscard]] bool is_open_context(const ContextState& context) const;
  std::shared_ptr<LedgerFile> ledger_for(int p);
  void end();
  void on_exit_call(int status);

  // Declared first, since the other members must be destroyed before MPI is finalised.
  std::unique_ptr<Job> job_;
  Watchdog watchdog_;
  std::shared_ptr<RankState> rank_state_ = std::make_shared<RankState>();
  Settings& settings_ = rank_state_->settings;
  /// Whether the recorder of MPI calls writes the ledger.
  bool is_traced_ = false;
  bool is_recording_ = false;
  bool has_recorded_ = false;
  /// Null unless a host application's blocks are recorded.
  std::shared_ptr<HostClock> host_clock_;
  std::optional<std::string> first_cause_;
  std::exception_ptr job_channel_failure_;
  int rank_ = 0;
  int size_ = 0;
  std::unique_ptr<Transport> idle_;
  /// A second idle transport, for the next Context, so that `idle_` stays free for the exchanges
  /// between blocks.
  std::unique_ptr<Transport> spare_;
  std::unique_ptr<Transport> idle_part_;
  /// The Contexts made by `open_engine` and not yet dropped.
  std::vector<ContextState*> open_contexts_;
  Engine* running_ = nullptr;
  bool has_run_ = false;
  int exception_count_ = std::uncaught_exceptions();
  std::optional<ExitWatch> exit_watch_;
  /// On rank 0: the first ledger file, which is opened before its number of ranks is known.
  std::shared_ptr<LedgerFile> unused_ledger_;
  std::map<int, std::shared_ptr<LedgerFile>> ledgers_;
};

/// Passes the failure of a block that ran on a subset of the ranks to the channel of all ranks.
class PartFailure : public std::runtime_error {
 public:
  explicit PartFailure(const Channel& part)
      : std::runtime_error(part.first_cause()), exception_(part.failure()) {}
  [[nodiscard]] const std::exception_ptr& exception() const { return exception_; }

 private:
  std::exception_ptr exception_;
};

/// Collective: runs `step`, and returns false on all ranks of `channel` if it threw on any.
bool succeeds_everywhere(Channel& channel, const Operation& purpose, FunctionRef<void()> step);

}  // namespace bsp::detail
