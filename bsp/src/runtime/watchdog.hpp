#pragma once

#include <functional>
#include <optional>

#include <bsp/core/function_ref.hpp>

#include "core/delayed_message.hpp"
#include "core/running_time.hpp"
#include "runtime/wait_state.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// How long the other ranks of a standalone job have to reach a sync after one has failed.
inline constexpr double grace_seconds = 2;
/// After so long a wait the user is told, once, who is waited for.
inline constexpr double first_note_seconds = 60;

/// Knows where one rank waits, and finds out why a wait is long. Short waits never reach it.
///
/// After a few seconds one waiting rank surveys the others over the job's side channel. Those that
/// wait answer, and the rest are missing. From the answers it proves a deadlock, prints a note, or
/// words the message with which a timeout ends the job. If several ask, the lowest one goes on.
/// Where the ranks share a process it only holds the place, for the Crew's monitor to read.
class Watchdog {
 public:
  using Locate = FunctionRef<void(WaitState&)>;

  enum class Patience : std::uint8_t {
    /// All that the class describes.
    usual,
    /// The others may be running the program's own code: there is no timeout, and the rank naps.
    between_blocks,
    /// Likewise, and there is no note, since they are running a block without this rank.
    sits_out,
    /// All ranks are known to be on their way, so nothing is asked short of a timeout.
    certain,
  };

  /// While it lives, the rank waits where `locate` says.
  class Waiting {
   public:
    Waiting(Watchdog& watchdog, const Locate& locate) : watchdog_(watchdog) {
      watchdog.locate_ = &locate;
    }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() { watchdog_.locate_ = nullptr; }

    /// Between polls of `awaited`. Returns the message if the wait can never end. A timeout ends
    /// the job, and so does the grace period of a rank that waits to be heard with a `failure`.
    [[nodiscard]] std::optional<std::string> check(Transport& awaited, Patience patience,
                                                   std::string_view failure = {});

   private:
    Watchdog& watchdog_;
    int poll_count_ = 0;
  };

  explicit Watchdog(Job& job)
      : side_channel_(job.side_channel()), is_standalone_(job.is_standalone()) {}

  void set_place(int rank, int rank_count) {
    rank_ = rank;
    rank_count_ = rank_count;
  }
  [[nodiscard]] int rank() const { return rank_; }
  void set_timeout(double seconds) { timeout_seconds_ = seconds; }
  /// For ranks that share a process, whose time another thread has to watch.
  void on_failure(std::function<void(const std::string&)> notify) { notify_ = std::move(notify); }
  void note_failure(const std::string& cause) const;

  /// For a failure that the other ranks have yet to hear of. The program may never let them, if it
  /// catches the exception and blocks; so the cause is printed soon, unless the result is dropped.
  [[nodiscard]] std::unique_ptr<DelayedMessage> say_soon(const std::string& cause) const;

  /// Whether a long wait has to poll and call `check`.
  [[nodiscard]] bool watches_waits() const { return side_channel_ != nullptr; }
  /// The transports of the rank's open channels. With a single one it cannot be part of a cycle,
  /// and so need not look for one.
  void add(const Transport& transport) { transports_.push_back(&transport); }
  void remove(const Transport& transport) noexcept { std::erase(transports_, &transport); }
  [[nodiscard]] std::optional<WaitState> wait_state() const;

  /// Whether there may be notes on the side channel that nobody has read.
  [[nodiscard]] bool has_asked() const { return has_asked_; }
  /// Collective over the job, if `ranks` are all of it: clears the side channel.
  void clear_notes(int ranks);

  /// For a failure that the other ranks cannot be told of in an exchange. Returns only inside a
  /// host application, which is not ours to end.
  void end_job_unless_hosted(const std::string& message);
  /// Ends all ranks at once. If several call it, one prints its message.
  [[noreturn]] void end_job(const std::string& message, int status = 1, bool names_ranks = false);

 private:
  enum class Note : std::uint8_t { question, last_question, answer, deadlock, noted };

  /// The present wait, once it has outlasted its first polls.
  struct LongWait {
    RunningTime clock{};
    /// At the latest check.
    double seconds = 0;
    /// While another rank surveys, this one does not.
    double quiet_until_seconds = 0;
    std::optional<double> survey_end_seconds{};
    bool wants_note = false;
    /// The report, once one is proved.
    std::string deadlock{};
  };

  [[nodiscard]] std::optional<std::string> check(Transport& awaited, Patience patience,
                                                 std::string_view failure);
  void end_job_if_late(Patience patience, std::string_view failure);
  [[nodiscard]] bool is_survey_due() const;
  [[nodiscard]] double answering_seconds() const;
  void ask_all(Note question);
  void conclude_survey();
  void send(int rank, Note kind, Bytes contents = {});
  void listen();
  void hear(int rank, Note kind, ByteReader contents);
  void listen_for(double seconds);

  const Locate* locate_ = nullptr;
  SideChannel* side_channel_;
  bool is_standalone_;
  int rank_ = 0;
  int rank_count_ = 1;
  std::vector<const Transport*> transports_;
  double timeout_seconds_ = 0;
  /// Doubles with every note, so that a program whose supersteps are that long gets few.
  double note_seconds_ = first_note_seconds;
  LongWait wait_;

  std::uint64_t survey_number_ = 0;
  WaitStates answers_;
  bool has_asked_ = false;
  bool is_ending_job_ = false;
  /// Another rank is ending the job.
  bool defers_ = false;
  std::function<void(const std::string&)> notify_;
};

}  // namespace bsp::detail
