#pragma once

#include <source_location>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {
namespace detail {

/// An item that goes to `rank`.
struct Emigrant {
  std::int64_t rank;
  std::size_t index;
};

/// Collective: sends the `emigrants` among `items`, and passes all that arrives to `take`, in
/// order of source rank and index.
void send_items(World& world, Bytes items, const ElementType& type,
                std::vector<Emigrant>& emigrants, FunctionRef<void(Bytes)> take, const Site& site);

}  // namespace detail

/// Moves each of `items` to the rank `owner_of(item)`, which may be any. Collective; ends the
/// superstep.
///
///     std::vector<Ray> rays = trace_to_the_border();
///     bsp::migrate(world, rays, [&](const Ray& ray) { return cells.owner(ray.cell); });
///
/// The items that stay keep their order. The new ones follow, in order of source rank and then in
/// their order there. Throws UsageError, and changes nothing, if there is no such rank.
///
/// Cost: one superstep, in which h counts the items that change rank.
template <Sendable T, class OwnerOf>
  requires std::integral<std::remove_cvref_t<std::invoke_result_t<OwnerOf&, const T&>>>
void migrate(World& world, std::vector<T>& items, OwnerOf owner_of,
             Site site = std::source_location::current()) {
  std::vector<detail::Emigrant> emigrants;
  std::vector<bool> leaves(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto rank = static_cast<std::int64_t>(owner_of(std::as_const(items[i])));
    leaves[i] = rank != world.rank();
    if (leaves[i]) emigrants.push_back({rank, i});
  }
  const auto replace_emigrants = [&](detail::Bytes arrived) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (!leaves[i]) items[kept++] = items[i];
    }
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(kept), items.end());
    items.reserve(kept + (arrived.size() / sizeof(T)));
    for (std::size_t offset = 0; offset < arrived.size(); offset += sizeof(T))
      items.push_back(detail::load<T>(&arrived[offset]));
  };
  detail::send_items(world, std::as_bytes(std::span(items)), detail::element_type<T>(), emigrants,
                     replace_emigrants, site);
}

}  // namespace bsp
