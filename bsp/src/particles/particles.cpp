#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "particles/particle_set.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp::detail {

ParticlesHandle::ParticlesHandle(World& world, const DomainAxes& domain, ParticleColumn positions,
                                 const Site& site)
    : set_(std::make_shared<ParticleSet>(world, domain, std::move(positions), site)) {}

std::shared_ptr<ParticleColumn> ParticlesHandle::ids() const {
  return set_->table().ids();
}

std::shared_ptr<ParticleColumn> ParticlesHandle::positions() const {
  return set_->table().positions();
}

std::shared_ptr<ParticleColumn> ParticlesHandle::add_column(ParticleColumn column,
                                                            bool needs_name) const {
  const bool is_taken = std::ranges::any_of(
      set_->table().carried(), [&](const auto& other) { return other->name == column.name; });
  if (is_taken || (needs_name && column.name.empty())) {
    team_of(set_->world())
        .throw_usage(fmt::format("a Property needs a name of its own, and \"{}\" is {}",
                                 column.name, is_taken ? "taken" : "empty"));
  }
  return set_->table().add(std::move(column));
}

double ParticlesHandle::edge(std::size_t axis, int side) const {
  const DomainAxis& along = set_->domain().axes()[axis];
  return along.edge(along.own + side);
}

int ParticlesHandle::owner(std::span<const double> position) const {
  if (!std::ranges::all_of(position, [](double x) { return std::isfinite(x); })) {
    team_of(set_->world())
        .throw_usage(fmt::format("the position ({}) is not finite", fmt::join(position, ", ")));
  }
  return set_->domain().owner(position.data());
}

std::size_t ParticlesHandle::add(std::int64_t id, std::span<const double> position) const {
  // It may be that of a ghost, whose row the new particle takes.
  std::array<double, 3> copy{};
  std::ranges::copy(position, copy.begin());
  set_->drop_ghosts("add");
  ParticleTable& table = set_->table();
  const std::size_t row = table.owned_count();
  table.append_row();
  store(&table.ids()->bytes[row * sizeof(id)], id);
  std::copy_n(copy.begin(), position.size(), table.position(row));
  return row;
}

void ParticlesHandle::select(const IndexList& indices) const {
  ParticleTable& table = set_->table();
  std::vector<std::size_t> rows(indices.count);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = indices[i];
    if (rows[i] < table.owned_count()) continue;
    team_of(set_->world())
        .throw_usage(fmt::format("select names particle {}, but this rank owns {}",
                                 index_text(rows[i]), table.owned_count()));
  }
  set_->drop_ghosts("select");
  table.select(rows);
}

void ParticlesHandle::migrate(const Site& site) const {
  set_->migrate(site);
}

void ParticlesHandle::build_ghosts(const Site& site) const {
  set_->build_ghosts(site);
}

Pending<void> ParticlesHandle::start(std::span<const PropertyHandle> properties, const Site& site,
                                     const Accumulator& accumulator,
                                     std::shared_ptr<void> op) const {
  return set_->start(properties, site, accumulator, std::move(op));
}

}  // namespace bsp::detail
