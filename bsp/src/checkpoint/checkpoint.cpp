#include <bsp/checkpoint/checkpoint.hpp>

#include "checkpoint/checkpoint_state.hpp"
#include "checkpoint/storage/hdf5_format.hpp"

namespace bsp {

Checkpoint::Checkpoint(World& world, std::string path)
    : state_(std::make_unique<detail::CheckpointState>(world, std::move(path))) {
  detail::require_hdf5();
}

Checkpoint::Checkpoint(Checkpoint&&) noexcept = default;
Checkpoint& Checkpoint::operator=(Checkpoint&&) noexcept = default;
Checkpoint::~Checkpoint() = default;

detail::CheckpointState& Checkpoint::state() const {
  if (!state_) throw UsageError("use of a Checkpoint that has been moved from");
  return *state_;
}

void Checkpoint::add_replicated(std::string_view name, detail::ReplicatedAccess access) {
  state().add(name, detail::replicated_item(std::string(name), std::move(access)));
}

void Checkpoint::add_distributed(std::string_view name, detail::DistributedAccess access) {
  state().add(name,
              detail::distributed_item(state().world(), std::string(name), std::move(access)));
}

void Checkpoint::add_field(std::string_view name, detail::NumberFormat format,
                           detail::FieldGetter field) {
  state().add(name, detail::field_item(state().world(), std::string(name), std::move(format),
                                       std::move(field)));
}

void Checkpoint::add_particles(std::string_view name,
                               std::function<detail::ParticlesHandle()> particles) {
  state().add(name,
              detail::particle_item(state().world(), std::string(name), std::move(particles)));
}

void Checkpoint::add_setting(std::string_view name, const detail::NumberFormat& format,
                             detail::Bytes value) {
  state().add(name, detail::setting_item(std::string(name), format, value));
}

bool Checkpoint::restore(Site site) {
  return state().restore(site);
}

void Checkpoint::require_writable() {
  state().require_writable();
}

void Checkpoint::save(Site site) {
  state().save(site);
}

}  // namespace bsp
