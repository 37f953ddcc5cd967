#pragma once

#include <source_location>
#include <tuple>

#include <bsp/collectives/exchange.hpp>
#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/array.hpp>

namespace bsp {
namespace detail {

/// This rank's size. Throws UsageError unless `distribution` is for as many ranks as `world` has.
[[nodiscard]] std::size_t local_size_in(World& world, const Distribution& distribution);
/// Ranks that give different distributions find out at their next sync.
void require_agreement(World& world, const Distribution& distribution);

/// Collective: moves `values`, this rank's under `from`, and returns those that it has under `to`.
[[nodiscard]] PartsStorage redistribute(World& world, Bytes values, const ElementType& type,
                                        const Distribution& from, const Distribution& to,
                                        const Site& site);

}  // namespace detail

/// An Array addressed by global index. The World must outlive it, and stay where it is.
/// Remote calls behave and cost as Array's do; an index out of range throws UsageError at once.
template <class T>
class DistributedArray {
 public:
  /// All bytes zero. Every rank gives the same distribution.
  DistributedArray(World& world, Distribution distribution,
                   std::source_location location = std::source_location::current())
      : world_(&world),
        distribution_(std::move(distribution)),
        local_(world, detail::local_size_in(world, distribution_), location) {
    detail::require_agreement(world, distribution_);
  }

  [[nodiscard]] const Distribution& distribution() const { return distribution_; }
  [[nodiscard]] std::size_t size() const { return distribution_.size(); }

  /// This rank's elements, and the global index of one.
  [[nodiscard]] std::span<T> local() { return local_.span(); }
  [[nodiscard]] std::span<const T> local() const { return local_.span(); }
  [[nodiscard]] std::size_t global(std::size_t place) const {
    return distribution_.global(world_->rank(), place);
  }

  void put(std::size_t index, const T& value) {
    const auto [rank, place] = distribution_.locate(index);
    local_.put(rank, place, value);
  }
  void accumulate(std::size_t index, const T& value) {
    const auto [rank, place] = distribution_.locate(index);
    local_.accumulate(rank, place, value);
  }
  template <class Op>
  void accumulate_with(Op op) {
    local_.accumulate_with(std::move(op));
  }
  Future<T> get(std::size_t index) {
    const auto [rank, place] = distribution_.locate(index);
    return local_.get(rank, place);
  }
  void get(std::size_t index, T& into) {
    const auto [rank, place] = distribution_.locate(index);
    local_.get(rank, place, into);
  }

  /// Moves the elements to where `target`, of the same size, wants them. Collective.
  /// Cost: two supersteps. The first is a sync, so that pending requests find the old places. In
  /// the second, h counts the elements that change rank; no indices are sent.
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
