#pragma once

#include <source_location>
#include <tuple>

#include <bsp/collectives/exchange.hpp>
#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/array.hpp>

namespace bsp {
namespace detail {

/// Returns this rank's number of elements. Throws UsageError unless `distribution` is for as many
/// ranks as `world` has.
[[nodiscard]] std::size_t local_size_in(World& world, const Distribution& distribution);
/// Makes the next sync throw UsageError if the ranks have passed different distributions.
void require_agreement(World& world, const Distribution& distribution);

/// Takes this rank's elements under `from`, and returns its elements under `to`. Collective.
[[nodiscard]] PartsStorage redistribute(World& world, Bytes values, const ElementType& type,
                                        const Distribution& from, const Distribution& to,
                                        const Site& site);

}  // namespace detail

/// An Array whose elements are addressed by global index, and placed by a Distribution.
///
///     bsp::DistributedArray<double> x(world, bsp::Distribution::block(1000, world.size()));
///     for (std::size_t i = 0; i < x.local().size(); ++i) x.local()[i] = 0.5 * x.global(i);
///     bsp::Future<double> last = x.get(999);
///     world.sync();  // last.value() is 499.5
///
/// It keeps a pointer to the World, which must outlive it and must not be moved. Remote calls have
/// the timing and order of Array's, but an index out of range throws UsageError at once. For
/// stencils, use a Grid.
///
/// Cost: `sizeof(T)` bytes towards h for each request to an element that another rank owns.
template <class T>
class DistributedArray {
 public:
  /// Allocates this rank's elements, with all bytes zero. It does not communicate, and every rank
  /// constructs it in the same order as its other containers. Throws UsageError unless
  /// `distribution` is for `world.size()` ranks. If the ranks' distributions differ, the next sync
  /// throws.
  DistributedArray(World& world, Distribution distribution,
                   std::source_location location = std::source_location::current())
      : world_(&world),
        distribution_(std::move(distribution)),
        local_(world, detail::local_size_in(world, distribution_), location) {
    detail::require_agreement(world, distribution_);
  }

  /// The current distribution, which `redistribute` replaces.
  [[nodiscard]] const Distribution& distribution() const { return distribution_; }
  /// The number of elements on all ranks together.
  [[nodiscard]] std::size_t size() const { return distribution_.size(); }

  /// This rank's elements, in increasing order of global index. Valid until `redistribute`.
  [[nodiscard]] std::span<T> local() { return local_.span(); }
  /// The same elements, read-only.
  [[nodiscard]] std::span<const T> local() const { return local_.span(); }
  /// The global index of `local()[place]`. Throws UsageError if `place` is out of range.
  [[nodiscard]] std::size_t global(std::size_t place) const {
    return distribution_.global(world_->rank(), place);
  }

  /// Sets the element with the global `index`, at the next sync. `value` is copied at the call.
  void put(std::size_t index, const T& value) {
    const auto [rank, place] = distribution_.locate(index);
    local_.put(rank, place, value);
  }
  /// Adds to the element with the global `index`, at the next sync. `value` is copied at the call.
  void accumulate(std::size_t index, const T& value) {
    const auto [rank, place] = distribution_.locate(index);
    local_.accumulate(rank, place, value);
  }
  /// Makes `accumulate` apply `op` instead of adding. Every rank calls it; see
  /// `Array::accumulate_with`.
  template <class Op>
  void accumulate_with(Op op) {
    local_.accumulate_with(std::move(op));
  }
  /// Reads the element with the global `index`, as it is on entering the next sync. The Future must
  /// live until that sync.
  Future<T> get(std::size_t index) {
    const auto [rank, place] = distribution_.locate(index);
    return local_.get(rank, place);
  }
  /// Reads it into `into`, which must stay valid until that sync returns. This allocates no Future.
  void get(std::size_t index, T& into) {
    const auto [rank, place] = distribution_.locate(index);
    local_.get(rank, place, into);
  }

  /// Moves the elements to their owners under `target`, which becomes the array's distribution.
  /// Collective. Throws UsageError unless `target` is the same on all ranks, and has the array's
  /// size and number of ranks.
  ///
  /// Cost: two supersteps. The first is a sync, which delivers pending requests under the old
  /// distribution. In the second, h counts the elements that change rank; no indices are sent.
  void redistribute(Distribution target, Site site = std::source_location::current()) {
    std::ignore = detail::local_size_in(*world_, target);
    detail::require_agreement(*world_, target);
    world_->sync(site);
    const detail::PartsStorage moved = detail::redistribute(
        *world_, std::as_bytes(local()), detail::element_type<T>(), distribution_, target, site);
    distribution_ = std::move(target);
    local_.resize(moved.all().size() / sizeof(T));
    detail::copy_bytes(std::as_writable_bytes(local()).data(), moved.all());
  }

 private:
  World* world_;
  Distribution distribution_;
  Array<T> local_;
};

}  // namespace bsp
