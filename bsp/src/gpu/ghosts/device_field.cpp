#include <bsp/gpu/field.hpp>

#include "gpu/ghosts/device_exchange.hpp"
#include "grid/grid_exchange.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp::detail {
namespace {

/// Lists the points of each partner's `boxes` by their places in a field.
void plan_side(ExchangeSide& side, const GridExchange& grid,
               std::vector<Box<3>> GridPartner::* boxes) {
  const Box<3> all = grid.layout()->ghosted(grid.layout()->rank);
  std::vector<std::size_t> rows;
  std::vector<std::size_t> counts;
  for (const GridPartner& partner : grid.plan()) {
    const std::size_t first = rows.size();
    for (const Box<3>& box : partner.*boxes) {
      box.for_each([&](Index i, Index j, Index k) {
        const Index row = ((i - all.first[0]) * all.extent(1)) + (j - all.first[1]);
        rows.push_back((row * all.extent(2)) + (k - all.first[2]));
      });
    }
    counts.push_back(rows.size() - first);
  }
  assign(side.rows, rows);
  side.set_counts(counts);
}

DeviceExchange& exchange_of(GridExchange& grid, const gpu::Device& device) {
  auto* known = dynamic_cast<DeviceExchange*>(grid.on_device().get());
  if (known != nullptr && &known->queue() == device.queue().get()) return *known;
  const auto made = std::make_shared<DeviceExchange>(device, grid);
  plan_side(made->lent_to_change(), grid, &GridPartner::lent);
  plan_side(made->ghosts_to_change(), grid, &GridPartner::ghosts);
  grid.on_device() = made;
  return *made;
}

std::string point_text_at(const GridLayout& layout, std::size_t index) {
  const Box<3> all = layout.ghosted(layout.rank);
  Point<3> point = all.first;
  auto rest = static_cast<Index>(index);
  for (std::size_t axis = 3; axis-- > 0; rest /= all.extent(axis))
    point[axis] += rest % all.extent(axis);
  return "point " + layout.point_text(point);
}

}  // namespace

DeviceFieldHandle::DeviceFieldHandle(const gpu::Device& device,
                                     std::shared_ptr<const GridLayout> layout,
                                     const ElementType& type, std::source_location location)
    : device_(device),
      layout_(std::move(layout)),
      type_(&type),
      elements_(device, {.type = type,
                         .size = layout_->ghosted(layout_->rank).size(),
                         .location = location,
                         .kind = "field",
                         .element_text = [layout = layout_](std::size_t index) {
                           return point_text_at(*layout, index);
                         }}) {}

FieldData DeviceFieldHandle::on_host(AccessMode intent) const {
  return {elements_.on_host(intent).data(), type_, layout_.get()};
}

PendingHandle DeviceFieldHandle::start_fill(const std::shared_ptr<GridExchange>& grid,
                                            std::span<const FieldData> fields,
                                            const Site& site) const {
  return start(grid, fields, {}, site);
}

PendingHandle DeviceFieldHandle::start_reduce(const std::shared_ptr<GridExchange>& grid,
                                              GhostCombiner combiner, const Site& site) const {
  const std::array fields{erased()};
  grid->require_own(fields, site);
  return start(grid, fields, std::move(combiner), site);
}

PendingHandle DeviceFieldHandle::start(const std::shared_ptr<GridExchange>& grid,
                                       std::span<const FieldData> fields, GhostCombiner combiner,
                                       const Site& site) const {
  const Team& team = team_of(grid->world());
  if (!device_.queue()->binding().shares_context_with(grid->world()))
    team.throw_usage("a gpu::Field's Grid and Device belong to different Contexts", &site);
  DeviceColumns columns;
  for (const FieldData& field : fields) {
    const auto& other = dynamic_cast<const DeviceFieldHandle&>(*field.on_device);
    if (other.device_.queue() != device_.queue())
      team.throw_usage("one exchange was given gpu::Fields of different Devices", &site);
    columns.push_back(other.elements_);
  }
  const bool is_reverse = static_cast<bool>(combiner);
  const Call call = grid->call_for(is_reverse, fields.size() == 1 ? type_ : nullptr, site);
  grid->links().require_idle(call);
  DeviceExchange& exchange = exchange_of(*grid, device_);
  exchange.start(call, {std::move(columns), GridExchange::signature_of(fields, is_reverse),
                        std::move(combiner)});
  return PendingHandle({grid, &exchange});
}

}  // namespace bsp::detail
