#pragma once

#include <exception>
#include <memory>
#include <string>

#include <bsp/core/function_ref.hpp>

#include "runtime/signature.hpp"
#include "runtime/vigil.hpp"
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
  virtual void do_chores() {}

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
class Channel {
 public:
  using Describe = FunctionRef<void(Whereabouts&)>;

  /// Which ranks it joins, and what for. As first made, it stands for a context's own World.
  struct Identity {
    /// The same on all of them, and another for each channel that they have.
    std::uint32_t id = 0;
    /// A group's ranks in its context.
    std::vector<int> members{};
    /// Follows "rank 1" in messages.
    std::string scope{};
    /// Ranks may wait here for as long as others run a block, or the program's own code.
    bool is_patient = false;
  };

  Channel(std::unique_ptr<Transport> transport, Vigil& vigil, Identity identity)
      : transport_(std::move(transport)),
        vigil_(vigil),
        polls_(vigil.is_timed() || (identity.is_patient && vigil.can_nap())),
        identity_(std::move(identity)) {}

  [[nodiscard]] Vigil& vigil() const { return vigil_; }
  [[nodiscard]] const Identity& identity() const { return identity_; }
  /// For a rank that waits here, in `place`.
  [[nodiscard]] Sighting sighting(std::string place) const {
    return {identity_.id, identity_.members, transport_->size(), std::move(place)};
  }

  void set_background(Background* background) { background_ = background; }
  [[nodiscard]] const std::string& scope() const { return identity_.scope; }

  [[nodiscard]] bool is_open() const { return transport_ != nullptr; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  [[nodiscard]] std::unique_ptr<Transport> release() { return std::move(transport_); }

  /// Posts an exchange, calls `meanwhile`, and waits at its barrier.
  template <class Meanwhile>
  void meet(const Outbound& outbound, std::uint64_t superstep, Describe describe,
            Meanwhile meanwhile) {
    // All is set up first: stores after the posting queue behind its cache miss, and delay the
    // wait.
    const auto describe_place = [&](Sighting& own) { own = sighting_in(superstep, describe); };
    const Vigil::Locate locate = describe_place;
    Vigil::Waiting waiting(vigil_, locate);
    transport_->post(outbound);
    meanwhile();
    if (must_poll() && meet_by_polling(waiting)) [[unlikely]]
      return;
    transport_->meet(Wait::block);
  }

  /// Completes an exchange after its barrier. Throws RemoteError if a rank has failed, and
  /// UsageError if the signatures differ.
  const Inbound& collect(std::uint64_t superstep, Describe describe) {
    transport_->collect(Wait::block);
    const Inbound& inbound = transport_->inbound();
    if (!inbound.control.sound()) [[unlikely]]
      throw_unsound(superstep, describe);
    return inbound;
  }

  /// A whole exchange that is not a superstep of its own. `purpose` completes "rank 3 is in ...".
  const Inbound& exchange(const Operation& purpose, std::uint64_t superstep, Outbound outbound);

  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }
  /// Keeps the first failure only. Does not communicate.
  void fail(const std::exception_ptr& exception, const std::string& message);
  /// Fails, as the last thing that this rank does here. Does not communicate.
  void depart(const std::string& message);
  /// After `announce`: whether some ranks have departed and some not, so that the job must abort.
  [[nodiscard]] bool has_lost_ranks() const { return has_lost_ranks_; }
  /// Tells the others, unless they know. True once they do, which takes their next exchange.
  bool announce(Wait wait = Wait::block);
  /// Likewise, but ends the job if the others do not come in time. See Vigil.
  void announce_within_grace();
  [[nodiscard]] bool owes_announcement() const { return has_failed() && !is_known_to_all_; }
  /// An announcement has begun and not ended, so MPI may still write to the transport.
  [[nodiscard]] bool is_announcing() const {
    return announcement_ != Announcement::none && !is_known_to_all_;
  }
  /// After `announce`, the same on all ranks.
  [[nodiscard]] const std::string& first_cause() const { return cause_; }
  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }
  [[noreturn]] void rethrow() const { std::rethrow_exception(failure_); }

 private:
  enum class Announcement : std::uint8_t { none, posted, met };

  [[nodiscard]] bool must_poll() const {
    return polls_ ||
           (background_ != nullptr && (background_->is_busy() || background_->has_chores()));
  }
  /// False if there is no more need to poll.
  bool meet_by_polling(Vigil::Waiting& waiting);
  [[nodiscard]] Sighting sighting_in(std::uint64_t superstep, Describe describe) const;
  [[noreturn]] void throw_unsound(std::uint64_t superstep, Describe describe);
  void note_common_cause(std::string cause);
  [[nodiscard]] std::string reported_cause() const;
  [[nodiscard]] std::string diagnose(std::uint64_t superstep, Describe describe);

  std::unique_ptr<Transport> transport_;
  Vigil& vigil_;
  bool polls_;
  Background* background_ = nullptr;
  Announcement announcement_ = Announcement::none;
  std::exception_ptr failure_;
  std::string cause_;
  bool is_known_to_all_ = false;
  bool departs_ = false;
  bool has_lost_ranks_ = false;
  Identity identity_;
};

}  // namespace bsp::detail
