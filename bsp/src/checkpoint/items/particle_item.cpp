#include <bsp/collectives/reduce.hpp>

#include "checkpoint/items/id_order.hpp"
#include "checkpoint/items/item.hpp"
#include "checkpoint/items/row_writer.hpp"
#include "particles/particle_set.hpp"

namespace bsp::detail {
namespace {

/// Stored as a group: the box, as a setting, and then a column for each named Property.
class ParticleItem final : public CheckpointItem {
 public:
  ParticleItem(World& world, std::string name, std::function<ParticlesHandle()> particles)
      : world_(world), name_(std::move(name)), particles_(std::move(particles)) {}

  [[nodiscard]] std::vector<StoredArray> arrays(const Site& site) const override {
    using enum StoredArray::Length;
    using enum StoredArray::Role;
    if (&set().world() != &world_)
      team_of(world_).throw_usage("\"" + name_ + "\" are Particles of another World", &site);
    set().require_idle("a checkpoint", &site);
    if (ParticlesOnDevice* on_device = set().on_device()) on_device->drop_unused();
    std::vector<StoredArray> all = box()->arrays(site);
    for (const auto& column : set().table().carried()) {
      require_storable_name(world_, column->name, &site);
      all.push_back({name_ + "/" + column->name,
                     {column->owned_count},
                     column->format,
                     all.size() == 1 ? any : as_previous,
                     column == set().table().positions() ? positions : property});
    }
    return all;
  }
  void count(std::span<StoredArray> arrays) const override {
    if (ParticlesOnDevice* on_device = set().on_device()) on_device->copy_to_table();
    // Such a file could not be restored, and would replace one that can.
    set().require_finite("a checkpoint");
    const std::size_t total =
        bsp::all_reduce(world_, set().table().owned_count(), std::plus<>(), "sort");
    for (StoredArray& column : arrays.subspan(1)) column.extents = {total};
  }
  [[nodiscard]] std::string difference(ArrayIo& io,
                                       std::span<const StoredArray> arrays) const override {
    return box()->difference(io, arrays);
  }

  void save(ArrayIo& io, std::span<StoredArray> arrays) const override {
    box()->save(io, arrays);
    const ParticleTable::Columns columns = set().table().carried();
    const std::vector<std::size_t> places = places_in_id_order(
        world_, Property<std::int64_t>(columns[0]).owned(), arrays[1].element_count());
    write_rows_to_places(io, columns, places, arrays.subspan(1));
  }

  void restore(ArrayIo& io, std::span<const StoredArray> arrays) const override {
    const Distribution shares = Distribution::block(arrays[1].element_count(), world_.size());
    set().drop_ghosts("a restore");
    set().table().resize(shares.local_size(world_.rank()));
    const ParticleTable::Columns columns = set().table().carried();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      io.read(arrays[i + 1], shares, [&](std::size_t first, Bytes from) {
        copy_bytes(&columns[i]->bytes[first * columns[i]->width()], from);
      });
    }
    set().migrate("deal out");
    if (ParticlesOnDevice* on_device = set().on_device()) on_device->copy_from_table();
  }

 private:
  [[nodiscard]] ParticleSet& set() const { return particles_().set(); }

  /// The low corner, and then the high one. No Property can have its name.
  [[nodiscard]] ItemPointer box() const {
    const std::span<const DomainAxis> axes = set().domain().axes();
    std::vector<double> corners;
    for (const auto side : {&DomainAxis::low, &DomainAxis::high}) {
      for (const DomainAxis& axis : axes) corners.push_back(axis.*side);
    }
    return setting_item(name_ + "/.box",
                        {NumberFormat::Kind::real, sizeof(double), {2, axes.size()}},
                        std::as_bytes(std::span(corners)));
  }

  World& world_;
  std::string name_;
  std::function<ParticlesHandle()> particles_;
};

}  // namespace

ItemPointer particle_item(World& world, std::string name,
                          std::function<ParticlesHandle()> particles) {
  return std::make_unique<ParticleItem>(world, std::move(name), std::move(particles));
}

}  // namespace bsp::detail
