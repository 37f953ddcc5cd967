#pragma once

#include <array>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <bsp/runtime/site.hpp>

#include "runtime/channel/signature.hpp"
#include "runtime/channel/watchdog.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The call that a rank is in, for the message when ranks disagree or wait for long.
struct CallReport {
  /// The hash of the call and of the containers made so far, as sent in Control.
  std::uint32_t signature = 0;
  /// The hash of the call alone.
  std::uint32_t call_signature = 0;
  std::string call;
  std::string new_containers;
};

/// Builds a CallReport on demand, since formatting one would take longer than a whole sync.
class CallReporter {
 public:
  [[nodiscard]] virtual CallReport report() const = 0;

 protected:
  ~CallReporter() = default;
};

class Channel;

/// Work that a rank must keep moving while it waits on a channel.
class ProgressHook {
 public:
  /// `unfinished` lists the rank's channels, in all Contexts, whose started exchanges are not
  /// complete. Other ranks may need this one to pass their messages on.
  explicit ProgressHook(std::vector<Channel*>& unfinished) : unfinished_(unfinished) {}

  [[nodiscard]] std::vector<Channel*>& unfinished() const { return unfinished_; }
  /// Whether announcements are under way on the rank's other channels, for `progress` to advance.
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  virtual void progress() = 0;
  /// Whether there is periodic work for `poll`, such as forwarding records. Short waits skip it.
  [[nodiscard]] bool needs_polling() const { return needs_polling_; }
  virtual void poll() = 0;
  /// Abandons all channels that share this hook.
  virtual void abandon(const std::exception_ptr& exception, const std::string& message) = 0;

 protected:
  ~ProgressHook() = default;
  void set_busy(bool is_busy) { is_busy_ = is_busy; }
  void set_needs_polling(bool needs_polling) { needs_polling_ = needs_polling; }

 private:
  std::vector<Channel*>& unfinished_;
  bool is_busy_ = false;
  bool needs_polling_ = false;
};

/// A transport with error handling: every failure reaches all its ranks, and no wait hangs
/// silently.
///
///     channel.post(outbound, reporter);             // does not wait
///     channel.await_barrier();                      // until all ranks have posted
///     const Inbound& inbound = channel.collect();   // throws if any has failed, or disagrees
///
/// A rank that has failed takes part in one more exchange, whichever the others are in, and that
/// exchange throws on all of them. Where that is impossible, since a rank has left, ranks wait in a
/// cycle, or an exchange has broken off midway, the channel is abandoned: a standalone job ends,
/// and inside a host application the rank departs from the transport, so that each rank that waits
/// for it throws in turn.
///
/// On a NeighbourTransport a failure takes no exchange. The rank closes its links, and each
/// neighbour that waits for it fails in turn.
class Channel {
 public:
  using WaitPolicy = Watchdog::WaitPolicy;

  /// What the channel is for. The defaults stand for a Context's own World.
  struct Identity {
    bool is_group = false;
    /// Follows "rank 1" in messages, as " of the group {0, 1} split at a.cpp:7".
    std::string scope{};
    WaitPolicy policy = WaitPolicy::usual;
  };

  Channel(std::unique_ptr<Transport> transport, Watchdog& watchdog, Identity identity);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { std::ignore = release(); }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_group() const { return identity_.is_group; }
  /// Null unless the channel reaches only neighbours. It must be open.
  [[nodiscard]] NeighbourTransport* among_neighbours() const { return neighbours_; }
  [[nodiscard]] const std::string& scope() const { return identity_.scope; }
  [[nodiscard]] Watchdog& watchdog() const { return watchdog_; }
  void set_wait_policy(WaitPolicy policy) { identity_.policy = policy; }
  void set_progress_hook(ProgressHook* hook) { progress_hook_ = hook; }

  [[nodiscard]] bool is_open() const { return transport_ != nullptr; }
  /// The channel must be open.
  [[nodiscard]] Transport& transport() const { return *transport_; }
  /// Closes the channel, without waiting for any rank. Returns the transport if it can be reused.
  [[nodiscard]] std::unique_ptr<Transport> release() noexcept;

  /// The number of the present superstep, from 0.
  [[nodiscard]] std::uint64_t superstep() const { return superstep_; }
  /// For a channel that serves another one's supersteps, so that messages give that one's number.
  void set_superstep(std::uint64_t superstep) { superstep_ = superstep; }
  /// Counts a superstep, and remembers its call as the place where a missing rank was last seen.
  void end_superstep(std::string_view operation, const Site& site) {
    ++superstep_;
    last_operation_ = operation;
    last_location_ = site.location;
    last_label_bytes_ =
        site.label.empty() ? 0 : site.label.copy(last_label_.data(), last_label_.size());
  }

  /// Starts an exchange. `reporter` and the outbound bytes must last until `collect` returns.
  void post(const Outbound& outbound, const CallReporter& reporter) {
    // Stored first: a store after the post would queue behind its cache miss, and delay the wait.
    reporter_ = &reporter;
    is_in_exchange_ = true;
    transport_->post(outbound);
  }

  /// In place of `post`, for a round that the caller runs on the neighbours' Links.
  void begin_planned_round(const CallReporter& reporter);

  /// After a post: lets the rank do other things, during whose waits the exchange moves on.
  /// `started` must own the reporter and the outbound bytes, since after a failure the exchange may
  /// outlive its caller.
  void leave_started(std::shared_ptr<const CallReporter> started);
  /// The exchange that has been left so, until `await_started`. Null if there is none.
  [[nodiscard]] const CallReporter* started() const { return started_.get(); }
  /// Moves it on, without waiting. True once `await_started` and `collect` would not wait.
  [[nodiscard]] bool test_started();
  /// Like `await_barrier`, for that exchange.
  void await_started();

  /// Returns once every rank has posted. Throws UsageError if that can never happen.
  void await_barrier() {
    Watchdog::Waiting waiting(watchdog_, locate_);
    if (has_hook_work() || !transport_->barrier(Wait::bounded)) [[unlikely]]
      wait_long(waiting, &Transport::barrier);
  }

  /// Completes the exchange. Throws RemoteError if a rank has failed, UsageError if the ranks'
  /// signatures differ, and LostMessages. The result is valid until the next `post`.
  const Inbound& collect() {
    if (!transport_->collect(Wait::bounded)) [[unlikely]]
      collect_slowly();
    is_in_exchange_ = false;
    const Inbound& inbound = transport_->inbound();
    if (!inbound.control.is_ok() || inbound.is_incomplete) [[unlikely]]
      throw_failed_exchange();
    return inbound;
  }

  /// Runs `post`, `await_barrier` and `collect`, for an exchange that ends no superstep. Error
  /// messages quote `purpose`, as in "rank 3 is in <purpose>".
  const Inbound& exchange(const Operation& purpose, Outbound outbound = {});
  /// An empty exchange that directly follows another, so that no rank can be elsewhere. It also
  /// receives the watchdog's stray messages, as MPI requires before a communicator is freed.
  void conclude(const Operation& purpose);

  /// Formats an error message: "bsp: rank 1, superstep 7 (site): cause".
  [[nodiscard]] std::string fault(std::string_view cause, const Site* site = nullptr) const;
  /// Throws UsageError with that text.
  [[noreturn]] void throw_usage(std::string_view cause, const Site* site = nullptr) const;
  /// Throws the channel's failure if it has one, and UsageError if it is closed.
  void require_usable() {
    if (has_failed() || !is_open()) [[unlikely]]
      throw_unusable();
  }
  /// Throws UsageError, which names `call`, if an exchange has been started and not awaited.
  void require_none_started(std::string_view call, const Site* site = nullptr) const {
    if (started_) [[unlikely]]
      throw_already_started(call, site);
  }

  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }
  /// Marks the channel as failed. Keeps the first failure only, and does not wait for any rank.
  void fail(const std::exception_ptr& exception, const std::string& message);
  /// Fails this channel, and departs from its transport instead of announcing the failure.
  void abandon(const std::exception_ptr& exception, const std::string& message);
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }
  /// Whether the channel has failed, and the other ranks have not yet been told.
  [[nodiscard]] bool owes_announcement() const { return has_failed() && !is_known_to_all_; }
  /// Advances the exchange that tells them, without blocking. True once they know, which is when
  /// they have entered their own next exchange.
  bool announce();
  /// Blocks until `announce` has completed. The Watchdog limits how long that may take.
  void announce_and_wait();
  /// Between calls of `announce`: abandons the channel if the announcement can never complete.
  void check_announcement(Watchdog::Waiting& waiting, std::string_view failure);
  /// The failure's message. Once it has been announced, the same on all ranks.
  [[nodiscard]] const std::string& first_cause() const { return cause_; }
  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }
  [[noreturn]] void rethrow() const { std::rethrow_exception(failure_); }

  /// What the watchdog is to report for a rank that waits on this channel, in `place`.
  [[nodiscard]] WaitState wait_state(std::string place) const;

 private:
  /// How far a started exchange, or an announcement, has come.
  enum class Stage : std::uint8_t { none, posted, past_barrier, collected };

  /// Tells the watchdog where this rank waits in the posted exchange.
  struct Locator {
    const Channel& channel;
    void operator()(WaitState& state) const;
  };

  [[nodiscard]] bool has_hook_work() const {
    return progress_hook_ != nullptr &&
           (progress_hook_->is_busy() || progress_hook_->needs_polling() ||
            !progress_hook_->unfinished().empty());
  }
  /// Polls the exchange of `stage_`, and returns whether it is complete.
  bool advance();
  void advance_others();
  void forget_started() noexcept;
  void require_no_link_fault() const;
  [[noreturn]] void throw_already_started(std::string_view call, const Site* site) const;
  void wait_long(Watchdog::Waiting& waiting, bool (Transport::*finish)(Wait));
  void collect_slowly();
  /// Abandons this channel and the rank's others in the same Context.
  void abandon_all(const std::exception_ptr& exception, const std::string& message);
  [[noreturn]] void throw_unusable();
  [[noreturn]] void throw_failed_exchange();
  /// Stores the message of a failure that all ranks know of, so that it is not announced again.
  void note_common_cause(std::string cause);
  /// The message that the lowest failed rank sent in the latest exchange.
  [[nodiscard]] std::string reported_cause() const;
  /// Collective, after an exchange whose signatures differed. Gathers the ranks' CallReports, and
  /// returns a message that says how they disagree.
  [[nodiscard]] std::string diagnose_mismatch();

  std::unique_ptr<Transport> transport_;
  NeighbourTransport* neighbours_;
  std::shared_ptr<const CallReporter> started_;
  Watchdog& watchdog_;
  ProgressHook* progress_hook_ = nullptr;
  const CallReporter* reporter_ = nullptr;
  std::exception_ptr failure_;
  std::uint64_t superstep_ = 0;
  int rank_;
  int size_;
  /// From `post` until the exchange is complete, MPI may write to the transport's buffers.
  bool is_in_exchange_ = false;
  bool is_concluding_ = false;
  bool is_known_to_all_ = false;
  bool is_abandoned_ = false;
  Stage stage_ = Stage::none;
  std::uint64_t failed_test_count_ = 0;

  std::string_view last_operation_;
  std::source_location last_location_;
  std::size_t last_label_bytes_ = 0;
  /// A copy, since a label need not outlive its sync.
  std::array<char, 48> last_label_{};

  Locator locator_{*this};
  Watchdog::Locate locate_{locator_};
  std::string cause_;
  Identity identity_;
};

/// Thrown if this rank had no memory to receive an exchange's data. The other ranks have completed
/// the exchange normally.
class LostMessages : public std::bad_alloc {};

}  // namespace bsp::detail
