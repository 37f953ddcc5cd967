#pragma once

#include <functional>
#include <source_location>
#include <vector>

#include <bsp/collectives/arguments.hpp>
#include <bsp/core/bytes.hpp>
#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

/// A reusable plan for a halo (ghost) exchange: it fetches the same elements of a distributed
/// vector repeatedly, without sending their indices again.
///
///     const auto rows = bsp::Distribution::block(1000, world.size());
///     const std::vector<std::size_t> needed{0, 999};  // global indices
///     bsp::Halo halo(world, rows, needed);
///     std::vector<double> owned(rows.local_size(world.rank()), 1.0), ghosts(needed.size());
///     halo.exchange(owned, ghosts);  // ghosts[i] is element needed[i]
///
/// One plan serves any vector with that distribution and a Sendable element type. The Halo keeps a
/// pointer to the World, which must outlive it and must not be moved.
///
/// `exchange`, `exchange_packed` and `reverse` are collective, end the superstep as `World::sync`
/// does, and have written their result when they return. `owned` holds this rank's elements, and
/// ghosts[i] corresponds to needed[i]; any other length throws UsageError.
/// Cost of each: one superstep, in which an element counts towards h once for each other rank that
/// needs it.
class Halo {
 public:
  /// Builds the plan. Collective; ends the superstep. `needed` holds global indices in any order,
  /// which may repeat or be this rank's own. Exchanges are fastest if it is sorted by owner and
  /// index, without repeats. Neither it nor `distribution` is referred to after the call.
  /// Throws UsageError if an index is out of range, or unless `distribution` is the same on all
  /// ranks and is for `world.size()` ranks.
  /// Cost: one superstep, with one word towards h for each distinct index that another rank owns.
  template <IndexSpan Indices>
  Halo(World& world, const Distribution& distribution, const Indices& needed,
       Site site = std::source_location::current())
      : Halo(world, distribution, detail::IndexList(needed), site) {}

  /// The length of `needed`, which `ghosts` must have too.
  [[nodiscard]] std::size_t ghost_count() const { return slots_.size(); }

  /// Sets ghosts[i] to the element with the global index needed[i], from its owner's `owned`.
  template <Span Owned, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void exchange(const Owned& owned, Ghosts&& ghosts, Site site = std::source_location::current()) {
    using T = ElementOf<Owned>;
    const auto from = detail::span_of(owned);
    const std::span<T> to = detail::result_span<Ghosts>(ghosts);
    prepare(from.size(), to.size(), sizeof(T), site);
    std::byte* packed = send_buffer_.data();
    for (const std::size_t place : send_indices_) packed = detail::store(packed, from[place]);
    fetch(send_buffer_, to, site);
  }

  /// The local indices of the elements that this rank sends, in sending order, for a caller that
  /// packs them itself, as on a GPU. An index appears once for each rank that needs it. The span is
  /// valid while the Halo lives.
  [[nodiscard]] std::span<const std::size_t> lent() const { return send_indices_; }

  /// Does what `exchange` does, from values that the caller has packed: packed[i] =
  /// owned[lent()[i]]. Throws UsageError unless `packed` is as long as `lent()`.
  template <Span Packed, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Packed>, ElementOf<Ghosts>>
  void exchange_packed(const Packed& packed, Ghosts&& ghosts,
                       Site site = std::source_location::current()) {
    const std::span<ElementOf<Packed>> to = detail::result_span<Ghosts>(ghosts);
    require_packed(std::ranges::size(packed), site);
    prepare(owned_count_, to.size(), sizeof(ElementOf<Packed>), site);
    fetch(std::as_bytes(detail::span_of(packed)), to, site);
  }

  /// Sends the ghosts back to their owners, as in finite-element assembly. Each owned element
  /// becomes op(element, ghost) for every ghost of it, in order of source rank. A rank first
  /// combines its own repeated ghosts with `op`.
  template <Span Ghosts, WritableSpan Owned, class Op = std::plus<>>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void reverse(const Ghosts& ghosts, Owned&& owned, Op op = {},
               Site site = std::source_location::current()) {
    using T = ElementOf<Owned>;
    const auto from = detail::span_of(ghosts);
    const auto to = detail::result_span<Owned>(owned);
    prepare(to.size(), from.size(), sizeof(T), site);
    for (std::size_t i = 0; !is_in_order_ && i < from.size(); ++i) {
      std::byte* slot = &recv_buffer_[slots_[i] * sizeof(T)];
      detail::store<T>(slot, is_repeat_[i] ? op(detail::load<T>(slot), from[i]) : from[i]);
    }

    transfer(Direction::backward, is_in_order_ ? detail::Bytes(std::as_bytes(from)) : recv_buffer_,
             send_buffer_, detail::element_type<T>(), site);
    for (std::size_t i = 0; i < send_indices_.size(); ++i) {
      to[send_indices_[i]] =
          op(to[send_indices_[i]], detail::load<T>(&send_buffer_[i * sizeof(T)]));
    }
  }

 private:
  enum class Direction : std::uint8_t { forward, backward };

  /// A contiguous range of packed elements that is sent to one rank, or received from one.
  struct Run {
    int rank;
    std::size_t first;
    std::size_t count;
  };

  Halo(World& world, const Distribution& distribution, const detail::IndexList& needed,
       const Site& site);
  [[nodiscard]] std::vector<std::size_t> plan_receives(const Distribution& distribution,
                                                       const detail::IndexList& needed);
  template <class T>
  void fetch(detail::Bytes packed, std::span<T> ghosts, const Site& site) {
    const detail::MutableBytes arrived =
        is_in_order_ ? std::as_writable_bytes(ghosts) : recv_buffer_;
    transfer(Direction::forward, packed, arrived, detail::element_type<T>(), site);
    for (std::size_t i = 0; !is_in_order_ && i < ghosts.size(); ++i)
      ghosts[i] = detail::load<T>(&arrived[slots_[i] * sizeof(T)]);
  }

  void require_packed(std::size_t count, const Site& site) const;
  void prepare(std::size_t owned_count, std::size_t ghost_count, std::size_t element_bytes,
               const Site& site);
  void transfer(Direction direction, detail::Bytes from, detail::MutableBytes to,
                const detail::ElementType& type, const Site& site);

  World* world_;
  std::uint64_t planned_in_;
  std::size_t owned_count_;

  /// The local indices of the elements to send, grouped by the rank that needs them.
  std::vector<std::size_t> send_indices_;
  std::vector<Run> send_runs_;
  /// For each ghost, its position among the distinct ghosts, which are sorted by owner.
  std::vector<std::size_t> slots_;
  std::vector<bool> is_repeat_;
  std::vector<Run> recv_runs_;
  std::size_t distinct_count_ = 0;
  /// True if slots_[i] == i for all i, so that ghosts are transferred in place, with no reordering.
  bool is_in_order_ = true;

  std::vector<std::byte> send_buffer_;
  std::vector<std::byte> recv_buffer_;
};

}  // namespace bsp
