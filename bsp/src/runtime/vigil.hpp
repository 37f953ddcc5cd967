#pragma once

#include <functional>
#include <optional>

#include <bsp/core/function_ref.hpp>

#include "core/clock.hpp"
#include "runtime/roll_call.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// How long the other ranks of a standalone job have to reach a sync after one has failed.
inline constexpr double grace_seconds = 2;

/// Knows where one rank waits, and ends the job when a wait has lasted too long.
///
/// The rank whose time runs out calls the roll over the hotline. Ranks that wait answer, and those
/// that do not are missing. If several call, the lowest one speaks.
class Vigil {
 public:
  using Locate = FunctionRef<void(Sighting&)>;

  /// While it lives, the rank waits where `locate` says.
  class Waiting {
   public:
    Waiting(Vigil& vigil, const Locate& locate) : vigil_(vigil) { vigil.locate_ = &locate; }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() { vigil_.locate_ = nullptr; }

    /// Between polls: may end the job. A patient wait has no timeout, and naps once it is long.
    void look_around(bool is_patient);
    /// The same for a rank that waits to be heard with the failure `cause`.
    void look_around_after(const std::string& cause);

   private:
    /// None while the wait is so short that the clock would slow it.
    [[nodiscard]] std::optional<double> seconds_so_far();

    Vigil& vigil_;
    int poll_count_ = 0;
    Nanoseconds start_ = 0;
  };

  explicit Vigil(Job& job) : hotline_(job.hotline()), is_standalone_(job.is_standalone()) {}

  void set_place(int rank, int rank_count) {
    rank_ = rank;
    rank_count_ = rank_count;
  }
  void set_timeout(double seconds) { timeout_seconds_ = hotline_ != nullptr ? seconds : 0; }
  /// For ranks that share a process, whose time another thread has to watch.
  void on_failure(std::function<void(const std::string&)> notify) { notify_ = std::move(notify); }
  void note_failure(const std::string& cause) const;

  /// Whether waits must poll.
  [[nodiscard]] bool is_timed() const { return timeout_seconds_ > 0; }
  [[nodiscard]] bool can_nap() const { return hotline_ != nullptr; }
  [[nodiscard]] std::optional<Sighting> sighting() const;

  /// Ends all ranks at once. If several call it, one prints its message.
  [[noreturn]] void end_job(const std::string& message, int status = 1, bool calls_roll = false);

 private:
  void listen();
  void listen_for(double seconds);

  const Locate* locate_ = nullptr;
  double timeout_seconds_ = 0;
  Hotline* hotline_;
  bool is_standalone_;
  int rank_ = 0;
  int rank_count_ = 1;
  bool has_called_ = false;
  /// Another rank is ending the job.
  bool defers_ = false;
  std::map<int, Sighting> answers_;
  std::function<void(const std::string&)> notify_;
};

}  // namespace bsp::detail
