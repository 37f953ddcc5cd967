#pragma once

#include <exception>
#include <memory>
#include <string>

#include <bsp/core/function_ref.hpp>

#include "runtime/signature.hpp"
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

/// Exchanges on a rank's other channels, which it must keep moving while it waits on one.
class Background {
 public:
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  virtual void progress() = 0;

 protected:
  ~Background() = default;
  void set_busy(bool is_busy) { is_busy_ = is_busy; }

 private:
  bool is_busy_ = false;
};

/// A transport on which no failure goes unheard. A rank that has failed takes part in one more
/// exchange, whichever the others are in, and that exchange throws on all of them.
class Channel {
 public:
  using Describe = FunctionRef<void(Whereabouts&)>;

  /// `scope` follows "rank 1" in messages. It is empty but for a group.
  explicit Channel(std::unique_ptr<Transport> transport, std::string scope = "")
      : transport_(std::move(transport)), scope_(std::move(scope)) {}

  void set_background(Background* background) { background_ = background; }
  [[nodiscard]] const std::string& scope() const { return scope_; }

  [[nodiscard]] bool is_open() const { return transport_ != nullptr; }
  [[nodiscard]] Transport& transport() const { return *transport_; }
  [[nodiscard]] std::unique_ptr<Transport> release() { return std::move(transport_); }

  /// The barrier of the exchange that was posted.
  void meet() {
    if (background_ != nullptr && background_->is_busy() && meet_while_busy()) [[unlikely]]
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
  /// Tells the others, unless they know. True once they do, which takes their next exchange.
  bool announce(Wait wait = Wait::block);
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

  bool meet_while_busy();
  [[noreturn]] void throw_unsound(std::uint64_t superstep, Describe describe);
  void note_common_cause(std::string cause);
  [[nodiscard]] std::string reported_cause() const;
  [[nodiscard]] std::string diagnose(std::uint64_t superstep, Describe describe);

  std::unique_ptr<Transport> transport_;
  std::string scope_;
  Background* background_ = nullptr;
  Announcement announcement_ = Announcement::none;
  std::exception_ptr failure_;
  std::string cause_;
  bool is_known_to_all_ = false;
};

}  // namespace bsp::detail
