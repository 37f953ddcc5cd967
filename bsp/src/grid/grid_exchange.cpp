#include "grid/grid_exchange.hpp"

#include <fmt/format.h>

#include "runtime/superstep/team.hpp"

namespace bsp::detail {

GridExchange::GridExchange(World& world, const GridLayout& layout, const Site& site)
    : GhostExchange(world, "Grid"),
      layout_(std::make_shared<GridLayout>(layout)),
      ghosted_(layout.ghosted(layout.rank)),
      plan_(plan_ghosts(layout)) {
  std::vector<int> ranks;
  ranks.reserve(plan_.size());
  for (const GridPartner& partner : plan_) ranks.push_back(partner.rank);
  connect_in_superstep(std::move(ranks), {"grid plan", site}, layout.description());
}

void GridExchange::require_own(std::span<const FieldData> fields, const Site& site) const {
  for (const FieldData& field : fields) {
    if (field.layout == nullptr)
      team_of(world()).throw_usage("use of a Field that has been moved from", &site);
    if (field.layout != layout_.get() && *field.layout != *layout_) {
      team_of(world()).throw_usage(fmt::format("{} was given a Field of {}", layout_->description(),
                                               field.layout->description()),
                                   &site);
    }
    if ((field.on_device == nullptr) != (fields[0].on_device == nullptr)) {
      team_of(world()).throw_usage(
          "one exchange was given a Field and a gpu::Field; exchange them separately", &site);
    }
  }
}

std::uint32_t GridExchange::signature_of(std::span<const FieldData> fields, bool is_reverse) {
  Signature types;
  for (const FieldData& field : fields) types.add(field.type->signature);
  return (2 * types.value()) + (is_reverse ? 1 : 0);
}

void GridExchange::start(std::span<const FieldData> fields, const Site& site,
                         const Accumulator& accumulator, std::shared_ptr<void> op) {
  const Call call =
      call_for(accumulator.apply != nullptr, fields.size() == 1 ? fields[0].type : nullptr, site);
  links().require_idle(call);
  accumulator_ = accumulator;
  op_ = std::move(op);
  fields_.clear();
  point_bytes_ = 0;
  for (const FieldData& field : fields) {
    fields_.emplace_back(field.values, ghosted_, field.type->size_bytes);
    point_bytes_ += field.type->size_bytes;
  }
  signature_ = signature_of(fields, is_reverse());
  start_round(call);
}

void GridExchange::pack(std::size_t place, std::byte* to) const {
  for (const StridedBox& field : fields_) {
    for (const Box<3>& box : is_reverse() ? plan_[place].ghosts : plan_[place].lent)
      to = field.part(box).pack(to);
  }
}

void GridExchange::unpack(std::size_t place, Bytes from) {
  if (is_reverse()) {
    ByteReader reader(from);
    for (const Box<3>& box : plan_[place].lent)
      accumulate(box, reader.take(box.size() * point_bytes_).data());
    return;
  }
  const std::byte* next = from.data();
  for (const StridedBox& field : fields_) {
    for (const Box<3>& box : plan_[place].ghosts) next = field.part(box).unpack(next);
  }
}

void GridExchange::accumulate(const Box<3>& box, const std::byte* from) {
  const auto length = static_cast<std::size_t>(box.extent(2));
  while (row_places_.size() < length) row_places_.push_back(row_places_.size());
  Box<3> row_starts = box;
  row_starts.end[2] = box.first[2] + 1;
  row_starts.for_each([&](Index i, Index j, Index k) {
    accumulator_.apply(accumulator_.op, fields_[0].address_of({i, j, k}),
                       std::span(row_places_).first(length), from);
    from += length * point_bytes_;
  });
}

bool GridExchange::copy_own(std::size_t place) const {
  if (is_reverse()) return false;
  const GridPartner& own = plan_[place];
  for (const StridedBox& field : fields_) {
    for (std::size_t i = 0; i < own.lent.size(); ++i)
      field.part(own.lent[i]).copy_to(field.part(own.ghosts[i]));
  }
  return true;
}

void GridExchange::for_each_filled(FunctionRef<void(const Point<3>&, MutableBytes)> visit) const {
  if (is_reverse()) return;
  for (const GridPartner& partner : plan_) {
    for (const Box<3>& box : partner.ghosts) {
      for (const StridedBox& field : fields_) {
        const std::size_t element_bytes = field.size_bytes() / ghosted_.size();
        box.for_each([&](Index i, Index j, Index k) {
          visit({i, j, k}, {field.address_of({i, j, k}), element_bytes});
        });
      }
    }
  }
}

void GridExchange::mark_ghosts() {
  for_each_filled(
      [](const Point<3>&, MutableBytes value) { std::ranges::fill(value, unarrived_byte); });
}

std::optional<std::string> GridExchange::written_ghost() {
  std::optional<std::string> name;
  for_each_filled([&](const Point<3>& point, MutableBytes value) {
    if (!name && std::ranges::count(value, unarrived_byte) != std::ssize(value))
      name = layout_->point_text(point);
  });
  return name;
}

}  // namespace bsp::detail
