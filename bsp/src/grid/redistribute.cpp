#include <fmt/format.h>

#include <bsp/grid/field.hpp>

#include "collectives/transfer.hpp"
#include "grid/strided_box.hpp"

namespace bsp::detail {
namespace {

/// Calls `visit` with each rank of `layout` that owns a part of `box`, in rising order, and that
/// part.
void for_each_owner(const GridLayout& layout, const Box<3>& box,
                    FunctionRef<void(int, const Box<3>&)> visit) {
  if (box.empty()) return;
  Box<3> blocks;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    blocks.first[axis] = layout.block_of(axis, box.first[axis]);
    blocks.end[axis] = layout.block_of(axis, box.end[axis] - 1) + 1;
  }
  blocks.for_each([&](auto... at) {
    const int rank = layout.rank_at({static_cast<int>(at)...});
    visit(rank, layout.owned(rank).intersection(box));
  });
}

}  // namespace

void require_field_of(World& world, const FieldData& field, const Site& site) {
  const GridLayout* layout = field.layout;
  if (layout == nullptr)
    team_of(world).throw_usage("use of a Field that has been moved from", &site);
  const int p = layout->ranks[0] * layout->ranks[1] * layout->ranks[2];
  if (p == world.size() && layout->rank == world.rank()) return;
  team_of(world).throw_usage(fmt::format("a Field of rank {} of {} is used in another World, of {}",
                                         layout->rank, p, world.size()),
                             &site);
}

void redistribute_field(World& world, const FieldData& from, const FieldData& to,
                        const Site& site) {
  Team& team = team_of(world);
  require_field_of(world, from, site);
  require_field_of(world, to, site);
  if (from.layout->size != to.layout->size) {
    team.throw_usage(fmt::format("redistribute from a Grid of {} to one of {}",
                                 from.layout->size_text(), to.layout->size_text()),
                     &site);
  }
  const StridedBox source(from);
  const StridedBox target(to);
  const Box<3> leaving = from.layout->owned(world.rank());
  const Box<3> arriving = to.layout->owned(world.rank());
  const Box<3> staying = leaving.intersection(arriving);

  Buffer packed(MemoryBlock::Use::temporary);
  packed.reserve(source.part(leaving).size_bytes() - source.part(staying).size_bytes());
  std::vector<PartRun> parts;
  for_each_owner(*to.layout, leaving, [&](int rank, const Box<3>& box) {
    if (rank == world.rank()) return;
    const StridedBox part = source.part(box);
    part.pack(packed.extend(part.size_bytes()));
    add_part(parts, rank, part.size_bytes());
  });

  Signature layouts;
  for (const GridLayout* layout : {from.layout, to.layout}) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      layouts.add(layout->size[axis]).add(layout->ranks[axis]);
  }
  const auto copy_staying = [&] {
    if (from.values != to.values) source.part(staying).copy_to(target.part(staying));
    if (TrafficCounter* counter = team.counter()) counter->kept(source.part(staying).size_bytes());
  };
  const FunctionRef<void()> afterwards = copy_staying;
  team.require_agreement(layouts.value(),
                         fmt::format("a redistribution from {} to {}", from.layout->description(),
                                     to.layout->description()));
  transfer(team, {"redistribute", site, from.type},
           {.input = packed.bytes(), .parts = parts, .afterwards = &afterwards},
           [&](std::span<const Share> chunks, std::size_t offset) {
             for (const Share& chunk : chunks) {
               target.part(from.layout->owned(chunk.first_rank).intersection(arriving))
                   .unpack_range(offset / from.type->size_bytes, chunk.bytes);
             }
           });
}

}  // namespace bsp::detail
