#pragma once

#include <cstddef>
#include <memory>
#include <source_location>
#include <sstream>
#include <string_view>

#include <bsp/runtime/site.hpp>

namespace bsp {

class World;

namespace detail {
class Engine;
class Recorder;
[[nodiscard]] Engine& engine_of(World& world);
}  // namespace detail

/// While it lives, supersteps are recorded under its name. See `World::phase`.
class [[nodiscard]] Phase {
 public:
  Phase(Phase&&) noexcept = default;
  Phase& operator=(Phase&&) = delete;
  ~Phase();

 private:
  friend class World;
  Phase(std::shared_ptr<detail::Recorder> recorder, std::string_view name);

  std::shared_ptr<detail::Recorder> recorder_;
  std::size_t token_ = 0;
};

/// One rank's view of the ranks that sync together. Use it from one thread at a time.
class World {
 public:
  explicit World(std::shared_ptr<detail::Engine> engine);
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// The neighbours on a ring.
  [[nodiscard]] int next_rank() const { return rank_ + 1 == size_ ? 0 : rank_ + 1; }
  [[nodiscard]] int prev_rank() const { return (rank_ == 0 ? size_ : rank_) - 1; }

  /// Ends the superstep: waits for all ranks, and delivers every put, get and message.
  /// Throws UsageError for a request that cannot be met, and RemoteError if another rank has
  /// failed; either way the World stays failed.
  /// Cost: g * h + l.
  void sync(Site site = std::source_location::current());
  void sync(std::string_view label, std::source_location location) { sync(Site(label, location)); }

  /// A World of the ranks that give the same `colour`, numbered in order of `key`, then of rank.
  /// It syncs on its own, and may be split again. Ranks that share two groups sync them in the same
  /// order. Ends this World's superstep, as `sync` does.
  /// Cost: one superstep, h = p - 1.
  [[nodiscard]] World split(int colour, int key, Site site = std::source_location::current());
  [[nodiscard]] World split(int colour, Site site = std::source_location::current()) {
    return split(colour, rank_, site);
  }

  /// Declares flops, and bytes of memory traffic, of the present superstep. Calls add up, and go to
  /// this rank's next sync on any World. Throws UsageError for a negative or infinite amount.
  void work(double flops, double bytes = 0);

  /// Notes a size of the problem in the ledger. Rank 0's last value counts.
  void parameter(std::string_view name, double value);

  /// Groups in the ledger the supersteps that end while the result lives. Phases nest.
  Phase phase(std::string_view name);

  /// Prints the arguments as one line of standard output, now, unbroken by other ranks' lines.
  template <class... Parts>
  void log(const Parts&... parts) const {
    std::ostringstream line;
    (line << ... << parts) << '\n';
    print(line.view());
  }

  /// Like `log`, on rank 0 only.
  template <class... Parts>
  void log_once(const Parts&... parts) const {
    if (rank_ == 0) log(parts...);
  }

  /// Fails this World on every rank: throws Error here, and RemoteError from the others' next sync.
  [[noreturn]] void abort(std::string_view message,
                          std::source_location location = std::source_location::current());

 private:
  friend detail::Engine& detail::engine_of(World& world);
  static void print(std::string_view text);

  std::shared_ptr<detail::Engine> engine_;
  int rank_;
  int size_;
};

}  // namespace bsp
