#pragma once

#include <memory>
#include <vector>

#include "core/settings.hpp"
#include "runtime/channel.hpp"
#include "runtime/offload.hpp"
#include "runtime/outbox.hpp"
#include "runtime/recorder.hpp"

namespace bsp::detail {

/// What is the same for one rank in all contexts of an Environment.
struct Surroundings {
  Settings settings;
  int rank = 0;
  int rank_in_node = 0;
  /// Which back end `auto` chose is said once.
  bool has_named_device = false;
  bool is_in_block = false;
  bool has_warned_of_lost_requests = false;
};

/// What the Worlds of one rank in one context share: a recorder, devices, and a fate.
///
/// When the rank fails it announces that on every channel, without blocking on any. When it
/// destroys a group it does the same on that one, from its next wait on. Members that destroy the
/// group too pass over the news; any that still sync on it get an error in place of a hang.
class Family final : public Background, public std::enable_shared_from_this<Family> {
 public:
  /// `recorder` is null when nothing is recorded.
  Family(std::shared_ptr<Surroundings> surroundings, std::shared_ptr<Recorder> recorder)
      : surroundings_(std::move(surroundings)), recorder_(std::move(recorder)) {}

  [[nodiscard]] Surroundings& surroundings() const { return *surroundings_; }

  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }

  [[nodiscard]] std::span<Offload* const> offloads() const { return offloads_; }
  void add(Offload& offload) { offloads_.push_back(&offload); }
  void remove(Offload& offload) noexcept { std::erase(offloads_, &offload); }

  /// The first to join is the context's own World.
  void join(std::shared_ptr<Channel> channel, const Outbox& outbox);
  /// On any World that is still there.
  [[nodiscard]] bool has_pending_requests() const;
  /// Does not communicate.
  void leave(const Channel& channel) noexcept;
  /// Fails every channel that has not failed yet. Does not wait for any rank. With `is_first_hand`,
  /// it is this rank's to see that the user learns of it.
  void fail(const std::exception_ptr& exception, const std::string& message, bool is_first_hand);
  void abandon(const std::exception_ptr& exception, const std::string& message) override;

  /// Collective over the context's own `channel`, before a group is made.
  void expect_groups(Channel& channel, std::uint64_t superstep);
  void do_chores() override { recorder_->tend_while_waiting(); }

  void progress() override;
  /// Returns once every announcement has been heard. After `fail`, all ranks come to call it.
  void settle();
  /// Collective: ends all groups, alive or not.
  void dissolve_groups();

  /// This rank is done with the context, but has not closed it. Ranks that go on to sync there
  /// learn of that. Does not wait for any.
  void depart() noexcept;

  /// Does not communicate. Returns the context's transport if it is fit to use again.
  [[nodiscard]] std::unique_ptr<Transport> close() noexcept;

 private:
  struct Member {
    std::shared_ptr<Channel> channel;
    /// Null once its World is gone.
    const Outbox* outbox;

    [[nodiscard]] bool has_left() const { return outbox == nullptr; }
  };

  [[nodiscard]] Channel* first_unannounced() const;

  std::vector<Offload*> offloads_;
  std::shared_ptr<Surroundings> surroundings_;
  std::shared_ptr<Recorder> recorder_;
  std::vector<Member> members_;
  /// Until the other ranks have heard of this one's failure.
  std::unique_ptr<DelayedMessage> unheard_failure_;
};

}  // namespace bsp::detail
