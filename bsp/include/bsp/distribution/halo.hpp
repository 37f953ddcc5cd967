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

/// A plan for fetching the same elements of a distributed vector again and again, with no indices
/// sent. It serves any vector of that distribution. The World must outlive it, and stay where it
/// is.
///
/// In both directions `owned` is this rank's elements, and ghosts[i] stands for needed[i]; other
/// lengths throw UsageError. Both are collectives.
/// Cost: one superstep, in which an element counts once for each other rank that needs it.
class Halo {
 public:
  /// Collective. `needed` are global indices, in any order; they may repeat, or be this rank's own.
  /// Cost: one superstep, with a word for each element.
  template <IndexSpan Indices>
  Halo(World& world, const Distribution& distribution, const Indices& needed,
       Site site = std::source_location::current())
      : Halo(world, distribution, detail::IndexList(needed), site) {}

  [[nodiscard]] std::size_t ghost_count() const { return slots_.size(); }

  /// Copies the owners' elements into `ghosts`.
  template <Span Owned, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void exchange(const Owned& owned, Ghosts&& ghosts, Site site = std::source_location::current()) {
    using T = ElementOf<Owned>;
    const auto from = detail::span_of(owned);
    const std::span<T> to = detail::result_span<Ghosts>(ghosts);
    prepare(from.size(), to.size(), sizeof(T), site);
    std::byte* packed = lent_values_.data();
    for (const std::size_t place : lent_) packed = detail::store(packed, from[place]);
    fetch(lent_values_, to, site);
  }

  /// The places among this rank's elements that others need, for a caller that packs them itself,
  /// as on a GPU.
  [[nodiscard]] std::span<const std::size_t> lent() const { return lent_; }

  /// Like `exchange`, with packed[i] = owned[lent()[i]].
  template <Span Packed, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Packed>, ElementOf<Ghosts>>
  void exchange_packed(const Packed& packed, Ghosts&& ghosts,
                       Site site = std::source_location::current()) {
    const std::span<ElementOf<Packed>> to = detail::result_span<Ghosts>(ghosts);
    require_packed(std::ranges::size(packed), site);
    prepare(owned_count_, to.size(), sizeof(ElementOf<Packed>), site);
    fetch(std::as_bytes(detail::span_of(packed)), to, site);
  }

  /// The other way: each owner's element becomes op(element, ghost), for every ghost of it, in
  /// order of rank. A rank's own repeated ghosts are combined first.
  template <Span Ghosts, WritableSpan Owned, class Op = std::plus<>>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void reverse(const Ghosts& ghosts, Owned&& owned, Op op = {},
               Site site = std::source_location::current()) {
    using T = ElementOf<Owned>;
    const auto from = detail::span_of(ghosts);
    const auto to = detail::result_span<Owned>(owned);
    prepare(to.size(), from.size(), sizeof(T), site);
    for (std::size_t i = 0; !is_in_order_ && i < from.size(); ++i) {
      std::byte* slot = &borrowed_values_[slots_[i] * sizeof(T)];
      detail::store<T>(slot, is_repeat_[i] ? op(detail::load<T>(slot), from[i]) : from[i]);
    }

    ship(Direction::backward, is_in_order_ ? detail::Bytes(std::as_bytes(from)) : borrowed_values_,
         lent_values_, detail::element_type<T>(), site);
    for (std::size_t i = 0; i < lent_.size(); ++i) {
      to[lent_[i]] = op(to[lent_[i]], detail::load<T>(&lent_values_[i * sizeof(T)]));
    }
  }

 private:
  enum class Direction : std::uint8_t { forward, backward };

  /// The elements that go to one rank, or come from one.
  struct Run {
    int rank;
    std::size_t first;
    std::size_t count;
  };

  Halo(World& world, const Distribution& distribution, const detail::IndexList& needed,
       const Site& site);
  [[nodiscard]] std::vector<std::size_t> plan_borrowing(const Distribution& distribution,
                                                        const detail::IndexList& needed);
  template <class T>
  void fetch(detail::Bytes packed, std::span<T> ghosts, const Site& site) {
    const detail::MutableBytes arrived =
        is_in_order_ ? std::as_writable_bytes(ghosts) : borrowed_values_;
    ship(Direction::forward, packed, arrived, detail::element_type<T>(), site);
    for (std::size_t i = 0; !is_in_order_ && i < ghosts.size(); ++i)
      ghosts[i] = detail::load<T>(&arrived[slots_[i] * sizeof(T)]);
  }

  void require_packed(std::size_t count, const Site& site) const;
  void prepare(std::size_t owned_count, std::size_t ghost_count, std::size_t element_bytes,
               const Site& site);
  void ship(Direction direction, detail::Bytes from, detail::MutableBytes to,
            const detail::ElementType& type, const Site& site);

  World* world_;
  std::uint64_t planned_in_;
  std::size_t owned_count_;

  /// Places among this rank's elements, by the rank that needs them.
  std::vector<std::size_t> lent_;
  std::vector<Run> lent_runs_;
  /// For each ghost, its place among the distinct ones, which are sorted by owner.
  std::vector<std::size_t> slots_;
  std::vector<bool> is_repeat_;
  std::vector<Run> borrowed_runs_;
  std::size_t distinct_count_ = 0;
  /// Every ghost is in its slot, so that they travel as they lie.
  bool is_in_order_ = true;

  std::vector<std::byte> lent_values_;
  std::vector<std::byte> borrowed_values_;
};

}  // namespace bsp
