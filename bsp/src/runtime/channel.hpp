#pragma once

#include <array>
#include <exception>
#include <memory>
#include <string>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/site.hpp>

#include "runtime/signature.hpp"
#include "runtime/watchdog.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// What a rank is doing, for the message when ranks disagree.
struct Whereabouts {
  /// As in the control word, and of the call alone.
  std::uint32_t signature = 0;
  std::uint32_t call_signature = 0;
  std::string call;
  std::string new_containers;
};

/// What a rank must keep moving while it waits on a channel: exchanges on its others, and chores.
class Background {
 public:
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  virtual void progress() = 0;
  /// Chores never end, and can wait a moment.
  [[nodiscard]] bool has_chores() const { return has_chores_; }
  virtual void do_chores() = 0;
  /// Abandons all of those channels.
  virtual void abandon(const std::exception_ptr& exception, const std::string& message) = 0;

 protected:
  ~Background() = default;
  void set_busy(bool is_busy) { is_busy_ = is_busy; }
  void set_chores(bool has_chores) { has_chores_ = has_chores; }

 private:
  bool is_busy_ = false;
  bool has_chores_ = false;
};

/// A transport on which no failure goes unheard. A rank that has failed takes part in one more
/// exchange, whichever the others are in, and that exchange throws on all of them.
///
/// Where that cannot be, since a rank has left, ranks wait in a cycle, or an exchange has broken
/// off midway, the channel is abandoned: a standalone job ends, and inside a host application the
/// rank departs from the transport, so that each rank that waits on it throws in turn.
class Channel {
 public:
  using Describe = FunctionRef<void(Whereabouts&)>;
  using Patience = Watchdog::Patience;

  /// What it is for. As first made, it stands for a context's own World.
  struct Identity {
    bool is_group = false;
    /// Follows "rank 1" in messages.
    std::string scope{};
    Patience patience = Patience::usual;
  };

  Channel(std::unique_ptr<Transport> transport, Watchdog& watchdog, Identity identity);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { std::ignore = release(); }

  [[nodiscard]] Watchdog& watchdog() const { return watchdog_; }
  [[nodiscard]] bool is_group() const { return identity_.is_group; }
  /// For a rank that waits here, in `place`.
  [[nodiscard]] WaitState wait_state(std::string place) const;
  /// Remembers the latest sync that all its ranks came to, for when one of them goes missing.
  void note_sync(std::string_view operation, const Site& site) {
    last_operation_ = operation;
    last_location_ = site.location;
    last_label_bytes_ =
        site.label.empty() ? 0 : site.label.copy(last_label_.data(), last_label_.size());
  }

  void set_patience(Patience patience) { identity_.patience = patience; }
  void set_background(Background* background) { background_ = background; }
  [[nodiscard]] const std::string& scope() const { return identity_.scope; }

  [[nodiscard]] bool is_open() const { return transport_ != nullptr; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  /// Closes the channel, without waiting for any rank. Returns the transport if it is fit to use
  /// again.
  [[nodiscard]] std::unique_ptr<Transport> release() noexcept;

  /// Posts an exchange, calls `meanwhile`, and waits at its barrier.
  template <class Meanwhile>
  void meet(const Outbound& outbound, std::uint64_t superstep, Describe describe,
            Meanwhile meanwhile) {
    // All is set up first: stores after the posting queue behind its cache miss, and delay the
    // wait.
    const auto describe_place = [&](WaitState& own) { own = wait_state_in(superstep, describe); };
    const Watchdog::Locate locate = describe_place;
    Watchdog::Waiting waiting(watchdog_, locate);
    is_in_exchange_ = true;
    transport_->post(outbound);
    meanwhile();
    if (has_background_work() || !transport_->meet(Wait::awhile)) [[unlikely]]
      wait_long(waiting, &Transport::meet);
  }

  /// Completes an exchange after its barrier. Throws RemoteError if a rank has failed, UsageError
  /// if the signatures differ, and LostMessages.
  const Inbound& collect(std::uint64_t superstep, Describe describe) {
    if (!transport_->collect(Wait::awhile)) [[unlikely]]
      collect_slowly(superstep, describe);
    is_in_exchange_ = false;
    const Inbound& inbound = transport_->inbound();
    if (!inbound.control.sound() || inbound.is_incomplete) [[unlikely]]
      throw_unsound(superstep, describe);
    return inbound;
  }

  /// A whole exchange that is not a superstep of its own. `purpose` completes "rank 3 is in ...".
  const Inbound& exchange(const Operation& purpose, std::uint64_t superstep, Outbound outbound);
  /// An empty exchange that directly follows another, so that no rank can be elsewhere. It also
  /// clears the watchdog's notes, which MPI wants received before their communicator goes.
  void conclude(const Operation& purpose, std::uint64_t superstep);

  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }
  /// Keeps the first failure only. Does not wait for any rank.
  void fail(const std::exception_ptr& exception, const std::string& message);
  /// Fails, and gives up on the other ranks of this channel alone.
  void abandon(const std::exception_ptr& exception, const std::string& message);
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }
  /// Takes the announcement of a failure a step further. True once the others know, which takes
  /// their next exchange.
  bool announce();
  /// Returns once they do. See Watchdog for how long that may take.
  void announce_and_wait();
  /// Between polls of an announcement: abandons the channel if it can never be heard.
  void check_announcement(Watchdog::Waiting& waiting, std::string_view failure);
  [[nodiscard]] bool owes_announcement() const { return has_failed() && !is_known_to_all_; }
  /// After `announce`, the same on all ranks.
  [[nodiscard]] const std::string& first_cause() const { return cause_; }
  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }
  [[noreturn]] void rethrow() const { std::rethrow_exception(failure_); }

 private:
  enum class Announcement : std::uint8_t { none, posted, met };

  [[nodiscard]] bool has_background_work() const {
    return background_ != nullptr && (background_->is_busy() || background_->has_chores());
  }
  void wait_long(Watchdog::Waiting& waiting, bool (Transport::*finish)(Wait));
  void collect_slowly(std::uint64_t superstep, Describe describe);
  /// Abandons this channel and the rank's others in the same context.
  void abandon_all(const std::exception_ptr& exception, const std::string& message);
  [[nodiscard]] WaitState wait_state_in(std::uint64_t superstep, Describe describe) const;
  [[noreturn]] void throw_unsound(std::uint64_t superstep, Describe describe);
  void note_common_cause(std::string cause);
  [[nodiscard]] std::string reported_cause() const;
  [[nodiscard]] std::string diagnose(std::uint64_t superstep, Describe describe);

  std::unique_ptr<Transport> transport_;
  Watchdog& watchdog_;
  Background* background_ = nullptr;
  std::exception_ptr failure_;
  /// From a posting until its exchange is complete, MPI may write to the transport.
  bool is_in_exchange_ = false;
  bool is_concluding_ = false;
  bool is_known_to_all_ = false;
  bool is_abandoned_ = false;
  Announcement announcement_ = Announcement::none;

  std::string_view last_operation_;
  std::source_location last_location_;
  std::size_t last_label_bytes_ = 0;
  /// A copy, since a label need not outlive its sync.
  std::array<char, 48> last_label_{};

  std::string cause_;
  Identity identity_;
};

/// This rank had no memory for what an exchange brought. The others have completed it.
class LostMessages : public std::bad_alloc {};

}  // namespace bsp::detail
