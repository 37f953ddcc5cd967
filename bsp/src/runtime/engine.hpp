#pragma once

#include <memory>
#include <string>
#include <vector>

#include <bsp/runtime/future.hpp>

#include "runtime/channel.hpp"
#include "runtime/checker.hpp"
#include "runtime/encoded_vars.hpp"
#include "runtime/family.hpp"
#include "runtime/inbox.hpp"
#include "runtime/outbox.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "transport/subtrees.hpp"

namespace bsp::detail {

/// The call that ends a superstep. All ranks must agree on everything but the site.
struct Call {
  Operation operation;
  const Site& site;
  const ElementType* type = nullptr;
  /// Where it has to be the same on all ranks.
  std::optional<std::uint64_t> size_bytes = std::nullopt;
  std::optional<int> root = std::nullopt;
  /// For a call on a plan, such as a halo: the superstep in which that was made.
  std::optional<std::uint64_t> plan = std::nullopt;
  /// For the ledger it is a plain sync, though ranks may share something in it.
  bool is_plain = false;
};

/// What a collective sends along with the superstep's requests. See Outbound.
struct Contribution {
  Bytes share{};
  Combiner combiner{};
  /// At most one for each rank.
  std::span<const Piece> pieces{};
  /// Asks all ranks for further exchanges, in `finish`.
  bool goes_on = false;
  /// What `finish` will read. If the sync writes to the program's memory first, this is pointed at
  /// a copy from before.
  Bytes* input = nullptr;
};

/// Consecutive ranks that each get the next `part_bytes` of a collective's input.
struct PartRun {
  int first_rank;
  int rank_count;
  std::size_t part_bytes;
};

/// Room that collectives reuse, so that a short one allocates nothing.
struct Scratch {
  SubtreeFolder folder;
  std::vector<PartRun> parts;
  std::vector<Piece> pieces;
  std::vector<Share> arrivals;
  Buffer values;
};

/// The meaning of a superstep, on any transport: the state behind a World.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(std::shared_ptr<Family> family, std::shared_ptr<Channel> channel);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::uint64_t step() const { return step_; }
  [[nodiscard]] bool is_ending_block() const { return is_ending_block_; }
  [[nodiscard]] Channel& channel() { return *channel_; }
  [[nodiscard]] Family& family() { return *family_; }
  [[nodiscard]] std::span<const int> members() const { return members_; }
  [[nodiscard]] Registry& registry() { return registry_; }
  [[nodiscard]] Outbox& outbox() { return outbox_; }
  [[nodiscard]] Scratch& scratch() { return scratch_; }
  /// Null without BSP_CHECK.
  [[nodiscard]] LoanChecker* loan_checker() { return loan_checker_.get(); }
  [[nodiscard]] EncodedVars& encoded_vars();
  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }
  /// Where a collective counts its documented traffic. Null when nothing is recorded.
  [[nodiscard]] Flow* flow() { return recorder_ ? &flow_ : nullptr; }

  void sync(const Site& site);
  /// A sync that also carries a collective. `finish` runs after the requests are delivered, and its
  /// time counts as transfer.
  void collective(const Call& call, const Contribution& contribution,
                  FunctionRef<void(const Delivery&)> finish);
  /// The last superstep of a block. Returns only if that went well on every rank.
  void end_block(const Site& site, Leftovers leftovers = Leftovers::are_mistakes);
  /// A barrier that ends no superstep, before the ranks wait for each other where no failure is
  /// heard.
  void meet(const Operation& purpose);

  /// A group over a transport that was split from this World's.
  [[nodiscard]] std::unique_ptr<Engine> make_group(std::unique_ptr<Transport> transport,
                                                   const Site& site);

  /// Makes the Future of a get from `owner` ready at the next sync.
  void expect(std::shared_ptr<FutureState> state, const Container& container, int owner);

  /// For memory in which a get is to land, and whose owner may go first.
  void keep_until_sync(std::shared_ptr<void> memory) { kept_.push_back(std::move(memory)); }

  /// Throws if the World has failed, or is closed.
  void require_usable();
  /// Fails all Worlds of this rank. Does not communicate.
  void fail(const std::exception_ptr& exception, const Site* site = nullptr);
  /// `cause`, after this rank and superstep.
  [[nodiscard]] std::string fault(std::string_view cause, const Site* site = nullptr) const;
  [[noreturn]] void throw_usage(std::string_view cause, const Site* site = nullptr) const;

  /// Drops the requests, and cuts off the containers.
  void retire() noexcept;
  /// Also ends the context of which this is the World. Returns the transport if it is fit to use
  /// again.
  [[nodiscard]] std::unique_ptr<Transport> close() noexcept;
  /// Whether the program could tell, from its memory, that the pending requests were dropped.
  [[nodiscard]] bool has_visible_requests() const;

 private:
  using Finish = FunctionRef<void(const Delivery&)>;

  void superstep(const Call& call, const Contribution& contribution, const Finish* finish);
  void run_superstep(const Call& call, const Contribution& contribution, const Finish* finish);
  [[nodiscard]] Control own_control(std::uint32_t call_signature, Nanoseconds time) const;
  /// After `Outbox::seal`.
  [[nodiscard]] std::uint32_t request_flags() const;
  void deliver(std::uint32_t flags, Bytes* input);
  /// For a collective whose superstep needs a second exchange, among ranks of one process: there a
  /// copy of all shares on each rank would take memory that grows as p^2.
  void deliver_and_share_again(std::uint32_t flags, const Contribution& contribution);
  void require_futures_alive(const Site& site) const;
  void require_no_lost_gets(const Site& site) const;
  void report_lost_requests();
  /// Settles the gets, and moves the direct writes.
  void answer_requests(std::uint32_t flags);
  /// What a few Worlds have to do around every sync.
  void prepare(const Site& site);
  void conclude(const Site& site);
  void throw_if_any(const std::string& complaint, const Site& site) const;
  void trim();
  [[nodiscard]] Nanoseconds stamp() const { return recorder_ ? now() : 0; }

  int rank_;
  int size_;
  std::uint64_t step_ = 0;
  bool is_ending_block_ = false;
  Leftovers leftovers_ = Leftovers::are_mistakes;
  std::shared_ptr<Family> family_;
  std::shared_ptr<Channel> channel_;
  // What every superstep reads stands together: thousands of fibers each meet it in a cold cache.
  std::shared_ptr<Recorder> recorder_;
  std::vector<std::shared_ptr<FutureState>> futures_;
  /// A group's ranks in its context; empty for the context's own World.
  std::span<const int> members_;
  Members members_owner_;
  std::unique_ptr<LoanChecker> loan_checker_;
  std::unique_ptr<EncodedVars> encoded_vars_;
  Registry registry_;
  Outbox outbox_;
  Inbox inbox_;
  Scratch scratch_;
  Buffer saved_input_{MemoryBlock::Use::temporary};
  std::vector<std::shared_ptr<void>> kept_;
  Flow flow_;
};

/// Throws UsageError, with the rank and the superstep if the container's World is still there.
[[noreturn]] void throw_usage(const Container& container, const std::string& cause);

/// Collective: see World::split.
[[nodiscard]] std::unique_ptr<Engine> split(Engine& parent, int colour, int key, const Site& site);

}  // namespace bsp::detail
