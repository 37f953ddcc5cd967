#pragma once

#include <functional>
#include <optional>

#include <bsp/core/function_ref.hpp>

#include "core/clock.hpp"
#include "core/delayed_message.hpp"
#include "runtime/channel/wait_state.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// How long the other ranks of a standalone job have to reach a sync after one has failed.
inline constexpr double grace_seconds = 2;
/// A wait of this length is reported to the user, once, with the ranks that are missing.
inline constexpr double first_note_seconds = 60;

/// Tracks where one rank waits, and diagnoses long waits. Short waits never call its checks.
///
/// In a long wait one rank surveys the others over the job's side channel. Ranks that are waiting
/// reply with their WaitState, and the rest count as missing. From the replies the rank detects a
/// deadlock, prints a note on the long wait, or builds the message for a timeout. If several ranks
/// start a survey, only the lowest continues. Where the ranks share a process, the Watchdog only
/// stores where its rank waits, for the FiberScheduler's monitor to read.
class Watchdog {
 public:
  using Locate = FunctionRef<void(WaitState&)>;

  enum class WaitPolicy : std::uint8_t {
    /// Deadlock detection, the note on a long wait and the timeout all apply.
    usual,
    /// The other ranks may be running code outside any block. There is no timeout, and the rank
    /// sleeps between polls.
    between_blocks,
    /// Like `between_blocks`, but without the note: the others are running a block without this
    /// rank.
    outside_block,
    /// All ranks are known to be about to arrive, so there is no survey. The timeout applies.
    all_arriving,
  };

  /// Marks the rank as waiting, for this object's lifetime. `locate` describes the wait on demand.
  class Waiting {
   public:
    Waiting(Watchdog& watchdog, const Locate& locate) : watchdog_(watchdog) {
      watchdog.locate_ = &locate;
    }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() {
      watchdog_.locate_ = nullptr;
      watchdog_.is_testing_ = false;
    }

    /// Call this between polls of `awaited`. Returns an error message if the wait can never end.
    /// Ends the job on a timeout, or when the grace period for announcing `failure` has run out.
    [[nodiscard]] std::optional<std::string> check(Transport& awaited, WaitPolicy policy,
                                                   std::string_view failure = {});
    /// The same for a rank that calls `Pending::test` in vain, with a new Waiting each time. It may
    /// yet do something else, so no other rank counts as blocked by it.
    [[nodiscard]] std::optional<std::string> check_tests(Transport& awaited, bool is_first);

   private:
    Watchdog& watchdog_;
    int poll_count_ = 0;
  };

  explicit Watchdog(Job& job)
      : side_channel_(job.side_channel()), is_standalone_(job.is_standalone()) {}

  /// Sets this rank's number in the job, and the job's size.
  void set_rank(int rank, int rank_count) {
    rank_ = rank;
    rank_count_ = rank_count;
  }
  [[nodiscard]] int rank() const { return rank_; }
  void set_timeout(double seconds) { timeout_seconds_ = seconds; }
  /// Sets the callback of `note_failure`. Where ranks share a process, it starts the thread that
  /// times the grace period.
  void on_failure(std::function<void(const std::string&)> notify) { notify_ = std::move(notify); }
  void note_failure(const std::string& cause) const;

  /// Prints `cause` after a few seconds, unless the result is destroyed first. This covers a
  /// failure that is never announced, because the program catches the exception and blocks. Returns
  /// null for a single rank, and where the ranks share a process.
  [[nodiscard]] std::unique_ptr<DelayedMessage> print_after_delay(const std::string& cause) const;

  /// Whether a long wait has to poll and call `check`.
  [[nodiscard]] bool watches_waits() const { return side_channel_ != nullptr; }
  /// Registers the transport of an open channel. A rank with only one does not survey early for
  /// deadlocks, since a cycle needs a rank with several.
  void add(const Transport& transport) { transports_.push_back(&transport); }
  void remove(const Transport& transport) noexcept { std::erase(transports_, &transport); }
  [[nodiscard]] std::optional<WaitState> wait_state() const;

  /// Whether this rank has sent queries, so that the side channel may hold unread messages.
  [[nodiscard]] bool has_surveyed() const { return has_surveyed_; }
  /// Collective: drains the side channel. Does nothing if `ranks`, the number of ranks that make
  /// this call, is less than the whole job.
  void drain_side_channel(int ranks);

  /// Ends the job, for a failure that cannot be announced in an exchange. Inside a host application
  /// it returns instead, since the job belongs to the host.
  void end_job_unless_hosted(const std::string& message);
  /// Aborts all ranks. If several call it, only one prints its message. With `names_ranks`, a stall
  /// report follows the message.
  [[noreturn]] void end_job(const std::string& message, int status = 1, bool names_ranks = false);

 private:
  /// The kinds of message on the side channel. `last_question` is the query of a rank that is about
  /// to end the job, and `noted` says that a long wait has been reported.
  enum class MessageKind : std::uint8_t { question, last_question, answer, deadlock, noted };

  /// The state of the present wait, once it has outlasted `polls_before_checking` polls.
  struct LongWait {
    RunningTime clock{};
    /// The length of the wait at the latest check.
    double seconds = 0;
    /// This rank starts no survey before this time, since it or another rank has just made one.
    double quiet_until_seconds = 0;
    std::optional<double> survey_end_seconds{};
    bool wants_note = false;
    /// The deadlock report, once a survey has found this rank deadlocked.
    std::string deadlock{};
  };

  [[nodiscard]] std::optional<std::string> check(Transport& awaited, WaitPolicy policy,
                                                 std::string_view failure);
  void end_job_if_late(WaitPolicy policy, std::string_view failure);
  [[nodiscard]] bool is_survey_due() const;
  [[nodiscard]] double answering_seconds() const;
  void ask_all(MessageKind question);
  void conclude_survey();
  void send(int rank, MessageKind kind, Bytes contents = {});
  void listen();
  void handle_message(int rank, MessageKind kind, ByteReader contents);
  void listen_for(double seconds);

  const Locate* locate_ = nullptr;
  bool is_testing_ = false;
  SideChannel* side_channel_;
  bool is_standalone_;
  int rank_ = 0;
  int rank_count_ = 1;
  std::vector<const Transport*> transports_;
  double timeout_seconds_ = 0;
  /// The length from which a wait is reported. It doubles with every report, so that a program with
  /// very long supersteps gets few.
  double note_seconds_ = first_note_seconds;
  LongWait wait_;

  std::uint64_t survey_number_ = 0;
  WaitStates answers_;
  bool has_surveyed_ = false;
  bool is_ending_job_ = false;
  /// Set once another rank is known to be ending the job.
  bool defers_ = false;
  std::function<void(const std::string&)> notify_;
};

}  // namespace bsp::detail
