#include <bsp/collectives/reduce.hpp>

#include "runtime/engine.hpp"

namespace bsp::detail {

void all_reduce(World& world, MutableBytes values, const ElementType& type, Combiner combiner,
                const Site& site) {
  Engine& engine = engine_of(world);
  const Call call{"all_reduce", site, &type, values.size()};
  engine.collective(call, {.share = values, .combiner = combiner}, [&](const Delivery& delivery) {
    if (values.empty()) return;
    copy_short_bytes(values.data(),
                     engine.folder().fold(delivery.shares, engine.size(), combiner)[0].bytes);
    if (Flow* flow = engine.flow()) {
      flow->sent_to_each(values.size());
      flow->received_from_each(values.size());
    }
  });
}

}  // namespace bsp::detail
