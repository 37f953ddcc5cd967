#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <vector>

#include <bsp/collectives/arguments.hpp>
#include <bsp/core/bytes.hpp>
#include <bsp/distribution/accumulator.hpp>
#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {
namespace detail {

class HaloExchange;

/// The type-erased arguments of one exchange on a Halo.
struct HaloOperands {
  enum class Form : std::uint8_t { forward, forward_packed, reverse };

  Form form;
  Bytes from;
  MutableBytes to;
  const ElementType* type;
  /// Only for `reverse`.
  Accumulator accumulator{};
};

}  // namespace detail

/// A reusable plan for a halo (ghost) exchange: it fetches the same elements of a distributed
/// vector repeatedly, without sending their indices again.
///
///     const auto rows = bsp::Distribution::block(1000, world.size());
///     const std::vector<std::size_t> needed{0, 999};  // global indices
///     bsp::Halo halo(world, rows, needed);
///     std::vector<double> owned(rows.local_size(world.rank()), 1.0), ghosts(needed.size());
///     halo.exchange(owned, ghosts);  // ghosts[i] is element needed[i]
///
/// One plan serves any vector with that distribution and a Sendable element type. `owned` holds
/// this rank's elements, and `ghosts[i]` corresponds to `needed[i]`; any other length throws
/// UsageError. The Halo keeps a pointer to the World, which must outlive it and must not be moved.
/// A copy is the same Halo.
///
/// `exchange`, `exchange_packed` and `reverse` are collective, end the superstep as `World::sync`
/// does, and have written their result when they return. `start`, `start_packed` and
/// `start_reverse` concern only the ranks that this one trades with.
///
/// Cost: in each exchange, an element counts towards h once for each other rank that needs it.
class Halo {
 public:
  /// Builds the plan. Collective; ends the superstep. `needed` holds global indices in any order,
  /// which may repeat or be this rank's own. Exchanges are fastest if it is sorted by owner and
  /// index, without repeats. Neither it nor `distribution` is referred to after the call. Throws
  /// UsageError if an index is out of range, or unless `distribution` is the same on all ranks and
  /// is for `world.size()` ranks.
  ///
  /// Cost: one superstep with two barriers, and one word towards h for each distinct index that
  /// another rank owns.
  template <IndexSpan Indices>
  Halo(World& world, const Distribution& distribution, const Indices& needed,
       Site site = std::source_location::current())
      : Halo(world, distribution, detail::IndexList(needed), site) {}

  /// The length of `needed`, which `ghosts` must have too.
  [[nodiscard]] std::size_t ghost_count() const;

  /// Sets `ghosts[i]` to the element with the global index `needed[i]`, from its owner's `owned`.
  template <Span Owned, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void exchange(const Owned& owned, Ghosts&& ghosts, Site site = std::source_location::current()) {
    run(operands<Ghosts>(Form::forward, owned, ghosts), site);
  }

  /// Starts to do what `exchange` does, and leaves the rest to the result's `wait`; the counterpart
  /// of MPI's persistent requests.
  ///
  ///     bsp::Pending<void> ghosts_ready = halo.start(owned, ghosts);
  ///     compute_interior();
  ///     ghosts_ready.wait();
  ///
  /// - It is no barrier: `wait` waits only for the ranks that this one sends to or receives from.
  ///   The World's superstep goes on, and the World may sync meanwhile.
  /// - Until `wait`, do not write the elements being sent, and do not touch `ghosts`.
  ///   `Options::check` finds such a write.
  /// - The partners must start the same exchange, and a `start` does not match an `exchange`. It is
  ///   an error if one has left, is in another exchange, or waits in a barrier instead. A failure
  ///   spreads from neighbour to neighbour, so a distant rank may take further steps before it gets
  ///   the error.
  /// - Different Halos may be under way at once, and be started and waited for in any order. A
  ///   second exchange on the same one throws UsageError, so two vectors in flight need two Halos.
  /// - A host application's own MPI calls move the messages on.
  ///
  /// Cost: one message each way between two partners, with no counts, no indices and no barrier. So
  /// this is the fastest way to exchange a halo, even with nothing between the two calls.
  template <Span Owned, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  Pending<void> start(const Owned& owned, Ghosts&& ghosts,
                      Site site = std::source_location::current()) {
    return begin(operands<Ghosts>(Form::forward, owned, ghosts), nullptr, site);
  }

  /// The local indices of the elements that this rank sends, in sending order, for a caller that
  /// packs them itself, as on a GPU. An index appears once for each rank that needs it. The span is
  /// valid while the Halo lives.
  [[nodiscard]] std::span<const std::size_t> lent() const;

  /// Does what `exchange` does, from values that the caller has packed:
  /// `packed[i] = owned[lent()[i]]`. Throws UsageError unless `packed` is as long as `lent()`.
  template <Span Packed, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Packed>, ElementOf<Ghosts>>
  void exchange_packed(const Packed& packed, Ghosts&& ghosts,
                       Site site = std::source_location::current()) {
    run(operands<Ghosts>(Form::forward_packed, packed, ghosts), site);
  }
  /// Does what `start` does, from values that are packed as for `exchange_packed`.
  template <Span Packed, WritableSpan Ghosts>
    requires std::same_as<ElementOf<Packed>, ElementOf<Ghosts>>
  Pending<void> start_packed(const Packed& packed, Ghosts&& ghosts,
                             Site site = std::source_location::current()) {
    return begin(operands<Ghosts>(Form::forward_packed, packed, ghosts), nullptr, site);
  }

  /// Sends the ghosts back to their owners, as in finite-element assembly. Each owned element
  /// becomes `op(element, ghost)` for every ghost of it, in order of source rank. The default adds.
  /// A rank first combines its own repeated ghosts with `op`.
  template <Span Ghosts, WritableSpan Owned, class Op = std::plus<>>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  void reverse(const Ghosts& ghosts, Owned&& owned, Op op = {},
               Site site = std::source_location::current()) {
    run(operands<Owned>(Form::reverse, ghosts, owned,
                        detail::accumulator_for<ElementOf<Owned>>(op)),
        site);
  }

  /// Starts a `reverse`, as `start` does. Do not write `ghosts` until `wait`. That combines them
  /// with what `owned` holds then, so the program may add to `owned` meanwhile.
  template <Span Ghosts, WritableSpan Owned, class Op = std::plus<>>
    requires std::same_as<ElementOf<Owned>, ElementOf<Ghosts>>
  Pending<void> start_reverse(const Ghosts& ghosts, Owned&& owned, Op op = {},
                              Site site = std::source_location::current()) {
    const auto kept = std::make_shared<Op>(std::move(op));
    return begin(operands<Owned>(Form::reverse, ghosts, owned,
                                 detail::accumulator_for<ElementOf<Owned>>(*kept)),
                 kept, site);
  }

 private:
  using Form = detail::HaloOperands::Form;

  Halo(World& world, const Distribution& distribution, const detail::IndexList& needed,
       const Site& site);

  template <class To, class From>
  [[nodiscard]] static detail::HaloOperands operands(Form form, const From& from, To& to,
                                                     detail::Accumulator accumulator = {}) {
    return {form, std::as_bytes(detail::span_of(from)),
            std::as_writable_bytes(detail::result_span<To>(to)),
            &detail::element_type<ElementOf<From>>(), accumulator};
  }
  [[nodiscard]] detail::HaloExchange& state() const;
  void run(const detail::HaloOperands& operands, const Site& site);
  Pending<void> begin(const detail::HaloOperands& operands, std::shared_ptr<void> op,
                      const Site& site);

  std::shared_ptr<detail::HaloExchange> state_;
};

}  // namespace bsp
