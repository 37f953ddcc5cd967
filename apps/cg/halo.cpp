#include "cg/halo.hpp"

#include <bsp/runtime/queue.hpp>

namespace apps::cg {

Halo::Halo(bsp::World& world, const Blocks& blocks, std::span<const std::int64_t> needed)
    : world_(&world) {
  struct Wish {
    std::int64_t rank;
    std::size_t place;
    std::int64_t index;
  };
  bsp::Queue<Wish> wishes(world);
  std::size_t place = blocks.local_size(world.rank());
  for (const std::int64_t index : needed)
    wishes.send(blocks.owner(index), {world.rank(), place++, index});
  world.sync("plan halo");

  for (const Wish& wish : wishes.receive()) {
    if (deliveries_.empty() || deliveries_.back().rank != wish.rank) {
      deliveries_.push_back({static_cast<int>(wish.rank), wish.place, {}});
    }
    deliveries_.back().indices.push_back(wish.index - blocks.first(world.rank()));
  }
}

void Halo::exchange(bsp::Array<double>& vector, bsp::Site site) {
  for (const Delivery& delivery : deliveries_) {
    packed_.clear();
    for (const std::int64_t index : delivery.indices) packed_.push_back(vector[index]);
    vector.put(delivery.rank, delivery.place, packed_);
  }
  world_->sync(site);
}

}  // namespace apps::cg
