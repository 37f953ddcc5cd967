#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <source_location>
#include <sstream>
#include <string_view>
#include <vector>

#include <bsp/runtime/pending.hpp>
#include <bsp/runtime/site.hpp>

namespace bsp {

class World;

namespace detail {
class Engine;
class Recorder;
[[nodiscard]] Engine& engine_of(World& world);
}  // namespace detail

/// A scope guard from `World::phase`. The ledger groups the supersteps that end during its lifetime
/// under its name.
///
///     {
///       const bsp::Phase solving = world.phase("solve");
///       world.sync("halo");  // recorded in the phase "solve"
///     }
///
/// Phases nest, and their names are joined with '/'. Destroy them in reverse order of creation.
class [[nodiscard]] Phase {
 public:
  /// Takes over the phase, which then ends when the new object is destroyed.
  Phase(Phase&&) noexcept = default;
  Phase& operator=(Phase&&) = delete;
  /// Ends the phase, without communication.
  ~Phase();

 private:
  friend class World;
  Phase(std::shared_ptr<detail::Recorder> recorder, std::string_view name);

  std::shared_ptr<detail::Recorder> recorder_;
  std::size_t token_ = 0;
};

/// A scope guard from `World::region`. The ledger sums the compute time and the declared work of
/// its lifetime under its name.
///
///     {
///       const auto scope = world.region("force");
///       compute_forces();
///     }
///
/// Otherwise the ledger names a superstep's compute only after the sync that ends it. `bsp show`
/// lists each region's calls, declared work and compute time, as the mean over the ranks and on the
/// slowest.
///
/// Regions nest, as in `force/pairs`, and the outer includes the inner. Destroy them in reverse
/// order of creation. A region may span syncs, whose time it leaves out. Each rank keeps 4,096
/// names, and sums any further ones as `(other)`.
class [[nodiscard]] Region {
 public:
  /// Takes over the region, which then ends when the new object is destroyed.
  Region(Region&&) noexcept = default;
  Region& operator=(Region&&) = delete;
  /// Ends the region, without communication.
  ~Region();

 private:
  friend class World;
  Region(std::shared_ptr<detail::Recorder> recorder, std::string_view name);

  std::shared_ptr<detail::Recorder> recorder_;
  std::size_t token_ = 0;
};

/// One rank's handle on a set of ranks that sync together; the counterpart of an MPI communicator.
///
///     bsp::Var<int> left(world);
///     left.put(world.next_rank(), world.rank());
///     world.sync();
///     world.log("rank ", world.rank(), " follows rank ", left.value());
///
/// A block receives its World from `Environment::spawn` or `Context::run`, and `split` makes Worlds
/// of subgroups. Only `sync`, `start_sync`, `split` and `neighbourhood` are collective. Use a
/// World, its groups and the remote calls of their containers from one thread at a time.
class World {
 public:
  /// For internal use.
  explicit World(std::shared_ptr<detail::Engine> engine);
  /// Takes over the ranks and the containers of `other`. Do not move a World that a
  /// DistributedArray, a Halo, a Grid or Particles points to.
  World(World&& other) noexcept;
  /// Gives up this World as the destructor does, and takes over the one of `other`.
  World& operator=(World&& other) noexcept;
  /// Ends a group or a neighbourhood on this rank, without waiting for the others. See `split` for
  /// requests that are still pending.
  ~World();

  /// This rank's number, from 0 to `size() - 1`.
  [[nodiscard]] int rank() const { return rank_; }
  /// The number of ranks, p.
  [[nodiscard]] int size() const { return size_; }
  /// This rank's successor on a ring: `rank() + 1`, or 0 on the last rank.
  [[nodiscard]] int next_rank() const { return rank_ + 1 == size_ ? 0 : rank_ + 1; }
  /// This rank's predecessor on a ring: `rank() - 1`, or the last rank on rank 0.
  [[nodiscard]] int prev_rank() const { return (rank_ == 0 ? size_ : rank_) - 1; }

  /// Ends the superstep: waits for all ranks of this World, and delivers every put, get and message
  /// issued on its containers. Collective. `site` may be a label for messages and the ledger. It
  /// concerns no other World; docs/programming.md lists all that a sync promises.
  ///
  /// Throws UsageError if a request is invalid, or if the ranks are in different collective calls
  /// or have constructed different containers. Throws RemoteError if another rank has failed.
  /// Either way the World stays failed.
  ///
  /// A waiting rank spins, unless its node has more ranks than cores, so bind each rank to a core.
  ///
  /// Buffers follow the traffic: at most three times the bytes that a rank sends or receives in a
  /// superstep, and a few MiB. What 32 to 64 supersteps of a World have not needed goes back to the
  /// system.
  ///
  /// Cost: `g h + l`. Containers that the superstep does not use cost it nothing.
  void sync(Site site = std::source_location::current());
  /// Takes the label and the source line separately, for a function that passes its caller's on.
  void sync(std::string_view label, std::source_location location) { sync(Site(label, location)); }

  /// Starts a sync, which the result's `wait` completes, so that the program can compute meanwhile.
  ///
  ///     grid.put(world.next_rank(), 0, edge);
  ///     bsp::Pending<void> step = world.start_sync("halo");  // sends the put
  ///     compute_interior();
  ///     step.wait();  // delivers it
  ///
  /// The two calls together are one `sync`, with which other ranks may match them.
  ///
  /// - Nothing lands before `wait`, and a get reads what its owner holds on entering `wait`.
  ///   Requests made in between belong to the next superstep.
  /// - Until `wait`, another sync, start or collective on this World is a mistake, and so is the
  ///   end of the block.
  /// - Other Worlds may sync meanwhile. Ranks that have steps open on two Worlds wait for them in
  ///   the same order, as they would sync them.
  /// - The program's own MPI calls do not move the barrier on. So until `wait`, do not block in an
  ///   MPI call that another rank reaches only after its own `wait`.
  ///
  /// Cost: `max(w / r, g h) + l`, for the w between the two calls.
  Pending<void> start_sync(Site site = std::source_location::current());

  /// Returns a World with the same ranks, whose syncs wait for this rank's neighbours only. Two
  /// ranks are neighbours if either has the other in `ranks`. Collective; ends this World's
  /// superstep.
  ///
  ///     bsp::World ring = world.neighbourhood({world.next_rank()});
  ///     bsp::Var<int> left(ring);
  ///     left.put(ring.next_rank(), ring.rank());
  ///     ring.sync();  // waits for two ranks, however many there are
  ///
  /// Use one where the partners are fixed and the traffic is not. Ranks keep their numbers.
  /// Containers made on it reach the neighbours and the rank itself; any other target, and any
  /// collective on it, throws UsageError, as does a rank in `ranks` that does not exist. Its
  /// unbuffered calls are copied as others are. It lives as long as a group would.
  ///
  /// Neighbours must sync equally often. A rank is never more than one sync ahead of a neighbour,
  /// so two buffers for each hold all that comes early.
  ///
  /// Cost: one superstep, with a word for each neighbour.
  template <class Ranks = std::initializer_list<int>>
    requires std::integral<std::iter_value_t<decltype(std::begin(std::declval<const Ranks&>()))>>
  [[nodiscard]] World neighbourhood(const Ranks& ranks,
                                    Site site = std::source_location::current()) {
    return make_neighbourhood({std::begin(ranks), std::end(ranks)}, site);
  }

  /// Returns a World (a "group") of the ranks that pass the same `colour`, numbered in order of
  /// `key` and then of rank. Collective; ends this World's superstep and fails as `sync` does.
  ///
  ///     bsp::World row = world.split(world.rank() / 4);
  ///     const int row_sum = bsp::all_reduce(row, world.rank(), std::plus<>());
  ///
  /// A group syncs independently of its parent. Groups may nest and overlap, and ranks that share
  /// two groups must sync them in the same order.
  ///
  /// A group lives until its World is destroyed or its Context is closed; sync its pending requests
  /// before that. To destroy it in a block with requests pending is a mistake if they are gets, or
  /// concern a container that is still there or lay in your own memory; other requests are dropped
  /// with a warning. Closing refuses to drop any. To sync a group that a member has destroyed is an
  /// error.
  ///
  /// Cost: one superstep with `h = p - 1`. It also creates a communicator, so keep it out of inner
  /// loops.
  [[nodiscard]] World split(int colour, int key, Site site = std::source_location::current());
  /// Uses the rank as the key, so the group's ranks keep their order.
  [[nodiscard]] World split(int colour, Site site = std::source_location::current()) {
    return split(colour, rank_, site);
  }

  /// Declares the flops, and the bytes of memory traffic, of this rank's current superstep, for the
  /// ledger and the cost model. Calls add up, and are charged to this rank's next sync on any
  /// World. Throws UsageError if an amount is negative or not finite.
  void work(double flops, double bytes = 0);

  /// Records a problem size, such as "n", in the ledger. The last value that rank 0 gives for a
  /// name is kept. Throws UsageError if `value` is not finite.
  void parameter(std::string_view name, double value);

  /// Starts a phase of the ledger, which lasts until the result is destroyed. `name` is copied.
  Phase phase(std::string_view name);

  /// Names this rank's compute in the ledger until the result is destroyed. `name` is copied. It is
  /// no sync, and ranks need not have the same regions.
  ///
  /// Cost: two readings of the clock and a lookup of the name, and neither without a ledger.
  Region region(std::string_view name);

  /// Formats the arguments with `operator<<` and prints them at once to standard output, as one
  /// line in a single write. Lines from different ranks appear in no particular order.
  template <class... Parts>
  void log(const Parts&... parts) const {
    std::ostringstream line;
    (line << ... << parts) << '\n';
    print(line.view());
  }

  /// Calls `log` on rank 0, and does nothing on the other ranks.
  template <class... Parts>
  void log_once(const Parts&... parts) const {
    if (rank_ == 0) log(parts...);
  }

  /// Fails this World on every rank, together with this rank's other groups. One rank may call it
  /// alone. Throws Error with `message` here; the other ranks get RemoteError from their next sync.
  [[noreturn]] void abort(std::string_view message,
                          std::source_location location = std::source_location::current());

 private:
  friend detail::Engine& detail::engine_of(World& world);
  [[nodiscard]] World make_neighbourhood(const std::vector<std::int64_t>& ranks, const Site& site);
  static void print(std::string_view text);

  std::shared_ptr<detail::Engine> engine_;
  int rank_;
  int size_;
};

}  // namespace bsp
