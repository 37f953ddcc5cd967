#pragma once

#include <memory>
#include <string>
#include <vector>

#include <bsp/runtime/future.hpp>

#include "runtime/channel.hpp"
#include "runtime/inbox.hpp"
#include "runtime/outbox.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "transport/subtrees.hpp"

namespace bsp::detail {

/// A collective's name, with a hash of it that costs nothing at run time.
struct Operation {
  consteval Operation(const char* literal) : name(literal), signature(Signature().add(name)) {}

  std::string_view name;
  Signature signature;
};

/// The call that ends a superstep. All ranks must agree on everything but the site.
struct Call {
  Operation operation;
  const Site& site;
  const ElementType* type = nullptr;
  /// Where it has to be the same on all ranks.
  std::optional<std::uint64_t> size_bytes = std::nullopt;
};

/// What a collective sends along with the superstep's requests. See Outbound.
struct Contribution {
  Bytes share{};
  Combiner combiner{};
  /// At most one for each rank.
  std::span<const Piece> pieces{};
};

/// The meaning of a superstep, on any transport: the state behind a World.
class Engine {
 public:
  /// `recorder` is null when nothing is recorded.
  Engine(std::unique_ptr<Transport> transport, std::shared_ptr<Recorder> recorder);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::uint64_t step() const { return step_; }
  [[nodiscard]] Channel& channel() { return channel_; }
  [[nodiscard]] Registry& registry() { return registry_; }
  [[nodiscard]] Outbox& outbox() { return outbox_; }
  [[nodiscard]] SubtreeFolder& folder() { return folder_; }
  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }
  /// Where a collective counts its documented traffic. Null when nothing is recorded.
  [[nodiscard]] Flow* flow() { return recorder_ ? &flow_ : nullptr; }

  void sync(const Site& site);
  /// A sync that also carries a collective. `finish` runs after the requests are delivered, and its
  /// time counts as transfer.
  void collective(const Call& call, const Contribution& contribution,
                  FunctionRef<void(const Delivery&)> finish);
  /// The last superstep of a block. Returns only if that went well on every rank.
  void end_block(const Site& site);

  /// Makes `state` ready at the next sync.
  void expect(std::shared_ptr<FutureState> state);

  /// Throws if the World has failed, or is closed.
  void require_usable();
  /// Marks the World as failed. The others hear of it in `Channel::announce`.
  void fail(const std::exception_ptr& exception, const Site* site = nullptr);
  /// `cause`, after this rank and superstep.
  [[nodiscard]] std::string fault(std::string_view cause, const Site* site = nullptr) const;
  [[noreturn]] void throw_usage(std::string_view cause, const Site* site = nullptr) const;

  /// Cuts off the containers. Returns the transport if it is fit to use again.
  [[nodiscard]] std::unique_ptr<Transport> close() noexcept;

 private:
  using Finish = FunctionRef<void(const Delivery&)>;

  void superstep(const Call& call, const Contribution& contribution, const Finish* finish);
  void run_superstep(const Call& call, const Contribution& contribution, const Finish* finish);
  void deliver(bool has_replies);
  void require_futures_alive(const Site& site) const;
  void settle_gets(bool has_replies);
  [[nodiscard]] Nanoseconds stamp() const { return recorder_ ? now() : 0; }

  int rank_;
  int size_;
  std::uint64_t step_ = 0;
  bool is_ending_block_ = false;
  Channel channel_;
  Registry registry_;
  Outbox outbox_;
  Inbox inbox_;
  std::vector<std::shared_ptr<FutureState>> futures_;
  SubtreeFolder folder_;
  std::shared_ptr<Recorder> recorder_;
  Flow flow_;
};

}  // namespace bsp::detail
