#include "particles/particle_set.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "particles/emigrants.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {

ParticleSet::ParticleSet(World& world, const DomainAxes& domain, ParticleColumn positions,
                         const Site& site)
    : world_(&world),
      domain_(world, domain, site),
      table_(std::move(positions)),
      exchange_(world, domain_, table_, site) {}

void ParticleSet::require_idle(std::string_view call, const Site* site) const {
  if (on_device_ != nullptr ? !on_device_->is_exchanging() : !exchange_.is_under_way()) return;
  team_of(*world_).throw_usage(
      fmt::format("{} comes between the start and the wait of an exchange of these Particles",
                  call),
      site);
}

void ParticleSet::drop_ghosts(std::string_view call, const Site* site) {
  require_idle(call, site);
  exchange_.drop_plan();
  table_.resize(table_.owned_count());
}

void ParticleSet::require_same_properties() {
  std::string names = "Particles with";
  for (const auto& column : table_.carried())
    names += fmt::format(" \"{}\" ({})", column->name, type_name(*column->type->info));
  team_of(*world_).require_agreement(std::move(names));
}

std::string ParticleSet::particle_text(std::size_t row) const {
  return fmt::format("the particle with id {} is at ({})", table_.id(row),
                     fmt::join(std::span(table_.position(row), domain_.axes().size()), ", "));
}

void ParticleSet::require_finite(std::size_t row, std::string_view call, const Site* site) const {
  const std::span position(table_.position(row), domain_.axes().size());
  if (std::ranges::all_of(position, [](double x) { return std::isfinite(x); })) return;
  team_of(*world_).throw_usage(
      fmt::format("{}, but {} needs finite positions", particle_text(row), call), site);
}

void ParticleSet::require_finite(std::string_view call) const {
  for (std::size_t row = 0, count = table_.owned_count(); row < count; ++row) {
    if (!domain_.is_own(table_.position(row))) require_finite(row, call, nullptr);
  }
}

void ParticleSet::migrate(const Site& site) {
  Team& team = team_of(*world_);
  drop_ghosts("migrate", &site);
  std::vector<Emigrant> emigrants;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0, count = table_.owned_count(); row < count; ++row) {
    double* position = table_.position(row);
    if (domain_.is_own(position)) continue;
    require_finite(row, "migrate", &site);
    for (std::size_t axis = 0; axis < domain_.axes().size(); ++axis)
      position[axis] = domain_.axes()[axis].wrapped(position[axis]);
    const int owner = domain_.owner(position);
    if (owner == team.rank()) continue;
    emigrants.push_back({owner, row});
    rows.push_back(row);
  }

  require_same_properties();
  const ParticleTable::Columns columns = table_.carried();
  const std::size_t row_bytes = row_bytes_of(columns);
  const ReceivedParts arrived =
      send_rows(team, {"migrate", site, &element_type<std::byte>()}, emigrants, row_bytes,
                [&](std::size_t row, std::byte* to) { pack_row(columns, row, to); });
  table_.erase(rows);
  const std::size_t staying = table_.owned_count();
  const std::size_t arriving = arrived.all().size() / row_bytes;
  table_.resize(staying + arriving);
  for (std::size_t i = 0; i < arriving; ++i)
    unpack_row(columns, staying + i, &arrived.all()[i * row_bytes]);
  table_.clear_recomputed();
}

Pending<void> ParticleSet::pending() {
  return Pending<void>(PendingHandle({shared_from_this(), &exchange_}));
}

void ParticleSet::require_in_block(const Site& site) const {
  for (std::size_t row = 0, count = table_.owned_count(); row < count; ++row) {
    if (domain_.is_own(table_.position(row))) continue;
    team_of(*world_).throw_usage(
        particle_text(row) + ", outside this rank's block; call migrate before build_ghosts",
        &site);
  }
}

void ParticleSet::build_ghosts(const Site& site) {
  drop_ghosts("build_ghosts", &site);
  require_in_block(site);
  exchange_.start_building(site);
  pending().wait();
}

void ParticleSet::require_exchangeable(const ParticleTable::Columns& columns, bool has_plan,
                                       const Site& site) const {
  const Team& team = team_of(*world_);
  require_idle("another exchange", &site);
  if (!has_plan) {
    team.throw_usage(
        "these Particles have no ghosts to exchange; call build_ghosts after add, select, migrate "
        "or a restore",
        &site);
  }
  for (const auto& column : columns) {
    if (!table_.has(*column))
      team.throw_usage("Particles were given a Property of other Particles", &site);
  }
  if (columns.empty()) team.throw_usage("fill_ghosts needs at least one Property", &site);
}

Pending<void> ParticleSet::start(std::span<const PropertyHandle> properties, const Site& site,
                                 const Accumulator& accumulator, std::shared_ptr<void> op) {
  ParticleTable::Columns columns;
  for (const PropertyHandle& property : properties) columns.push_back(property.column());
  require_exchangeable(columns, exchange_.has_plan(), site);
  exchange_.start(std::move(columns), site, accumulator, std::move(op));
  return pending();
}

}  // namespace bsp::detail
