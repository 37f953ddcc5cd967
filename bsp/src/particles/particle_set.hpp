#pragma once

#include "particles/particle_exchange.hpp"

namespace bsp::detail {

/// Particles in device memory, for which a ParticleSet's table is only a way station.
class ParticlesOnDevice {
 public:
  [[nodiscard]] virtual bool is_exchanging() const = 0;
  /// Lets go of the table's columns whose last gpu::Property is gone.
  virtual void drop_unused() = 0;
  /// Makes the table a copy of the owned particles.
  virtual void copy_to_table() = 0;
  /// Replaces all particles by those of the table.
  virtual void copy_from_table() = 0;

 protected:
  ~ParticlesOnDevice() = default;
};

/// The state behind Particles. It checks each call, and moves particles to their owners.
class ParticleSet : public std::enable_shared_from_this<ParticleSet> {
 public:
  /// Collective.
  ParticleSet(World& world, const DomainAxes& domain, ParticleColumn positions, const Site& site);

  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] const DomainBlocks& domain() const { return domain_; }
  [[nodiscard]] ParticleTable& table() { return table_; }
  [[nodiscard]] ParticleExchange& exchange() { return exchange_; }
  /// Null unless the particles are on a device.
  [[nodiscard]] ParticlesOnDevice* on_device() const { return on_device_; }
  void set_on_device(ParticlesOnDevice* particles) { on_device_ = particles; }

  /// Throws UsageError, which names `call`, while an exchange is under way.
  void require_idle(std::string_view call, const Site* site = nullptr) const;
  /// The same, and then drops the ghosts, before the owned particles change.
  void drop_ghosts(std::string_view call, const Site* site = nullptr);
  /// Throws UsageError, which names `call`, unless all owned positions are finite.
  void require_finite(std::string_view call) const;
  /// Makes the next sync throw UsageError unless all ranks have the same named properties.
  void require_same_properties();
  /// Throws UsageError, which names the particle, unless the table's are all in this rank's block.
  void require_in_block(const Site& site) const;
  /// Throws UsageError unless an exchange of `columns` can start.
  void require_exchangeable(const ParticleTable::Columns& columns, bool has_plan,
                            const Site& site) const;

  /// These are as in ParticlesHandle.
  void migrate(const Site& site);
  void build_ghosts(const Site& site);
  Pending<void> start(std::span<const PropertyHandle> properties, const Site& site,
                      const Accumulator& accumulator, std::shared_ptr<void> op);

 private:
  void require_finite(std::size_t row, std::string_view call, const Site* site) const;
  [[nodiscard]] std::string particle_text(std::size_t row) const;
  [[nodiscard]] Pending<void> pending();

  World* world_;
  DomainBlocks domain_;
  ParticleTable table_;
  ParticleExchange exchange_;
  ParticlesOnDevice* on_device_ = nullptr;
};

}  // namespace bsp::detail
