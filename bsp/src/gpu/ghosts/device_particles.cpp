#include <fmt/format.h>

#include <bsp/gpu/particles.hpp>

#include "gpu/ghosts/device_ghost_selection.hpp"
#include "gpu/ghosts/device_table.hpp"
#include "particles/particle_set.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp::detail {

/// The state behind gpu::Particles. Particles that leave the rank's block pass through the table of
/// a ParticleSet, which checks, wraps and sends them.
class DeviceParticleSet final : public ParticlesOnDevice,
                                public std::enable_shared_from_this<DeviceParticleSet> {
 public:
  DeviceParticleSet(const gpu::Device& device, const ParticlesHandle& on_host,
                    std::source_location location)
      : device_(device),
        handle_(on_host),
        table_(device, set().table(), location),
        selection_(device, set().exchange().selection()),
        exchange_(device, set().exchange()),
        scratch_(RowArray::local(device_, 0, location)),
        order_(RowArray::local(device_, 0, location)) {
    if (!device.queue()->binding().shares_context_with(set().world()))
      team().throw_usage("the World and the Device of gpu::Particles belong to different Contexts");
    set().set_on_device(this);
  }
  DeviceParticleSet(const DeviceParticleSet&) = delete;
  DeviceParticleSet& operator=(const DeviceParticleSet&) = delete;
  ~DeviceParticleSet() { set().set_on_device(nullptr); }

  [[nodiscard]] const DeviceTable& table() const { return table_; }

  std::shared_ptr<DeviceColumn> add_column(ParticleColumn column, bool needs_name,
                                           std::source_location location) {
    table_.drop_unused();
    return table_.add(handle_.add_column(std::move(column), needs_name), location);
  }

  void add(std::size_t count) {
    if (count > std::numeric_limits<std::ptrdiff_t>::max())
      team().throw_usage(fmt::format("add cannot make {} particles", index_text(count)));
    drop_ghosts("add");
    table_.resize(table_.owned_count() + count);
  }

  void select(gpu::Access<const std::size_t> indices) {
    set().require_idle("select");
    const std::size_t largest = largest_of(device_, indices);
    if (indices.size() > 0 && largest >= table_.owned_count()) {
      team().throw_usage(fmt::format("select names particle {}, but this rank owns {}",
                                     index_text(largest), table_.owned_count()));
    }
    indices.raw.memory->provide(indices.raw, "(select)");
    has_plan_ = false;
    table_.select("(select)",
                  {.count = indices.size(), .rows = indices.view(indices.raw.data).data()});
  }

  void migrate(const Site& site) {
    drop_ghosts("migrate", &site);
    const std::size_t stray_count = copy_strays_to_host();
    set().migrate(site);
    if (stray_count > 0)
      table_.select("(migrate)",
                    {.count = table_.owned_count() - stray_count, .rows = device_address(order_)});
    table_.append_from_host();
    table_.clear_recomputed();
  }

  void build_ghosts(const Site& site) {
    drop_ghosts("build_ghosts", &site);
    if (copy_strays_to_host() > 0) set().require_in_block(site);
    selection_.select(table_.owned_positions(), exchange_.lent_to_change(), scratch_);
    exchange_.ghosts_to_change().first_row = table_.owned_count();
    DeviceExchange::Round round{.columns = table_.carried(), .signature = 0};
    round.make_room = [this](std::size_t count) { table_.resize(table_.owned_count(), count); };
    begin(set().table().carried(), ParticleExchange::Form::build, std::move(round), site).wait();
    has_plan_ = true;
  }

  Pending<void> start(std::span<const DevicePropertyHandle> properties, const Site& site,
                      GhostCombiner combiner) {
    using enum ParticleExchange::Form;
    const ParticleExchange::Form form = combiner ? reverse : fill;
    ParticleTable::Columns described;
    DeviceExchange::Round round{.columns = {}, .signature = 0, .combiner = std::move(combiner)};
    for (const DevicePropertyHandle& property : properties) {
      described.push_back(property.column->on_host);
      round.columns.push_back(property.column->values);
    }
    set().require_exchangeable(described, has_plan_, site);
    return begin(described, form, std::move(round), site);
  }

  [[nodiscard]] bool is_exchanging() const override { return exchange_.is_under_way(); }
  void copy_to_table() override { table_.copy_to_host({.count = table_.owned_count()}); }
  void copy_from_table() override {
    has_plan_ = false;
    table_.resize(0);
    table_.append_from_host();
  }
  void drop_unused() override { table_.drop_unused(); }

 private:
  [[nodiscard]] ParticleSet& set() const { return handle_.set(); }
  [[nodiscard]] const Team& team() const { return team_of(set().world()); }

  void drop_ghosts(std::string_view call, const Site* site = nullptr) {
    set().require_idle(call, site);
    has_plan_ = false;
    table_.resize(table_.owned_count());
  }

  /// Returns how many they are. If there are any, `order_` starts with the other rows.
  std::size_t copy_strays_to_host() {
    const OwnedPositions positions = table_.owned_positions();
    const OwnBlock block{set().domain().own_low(), set().domain().own_high()};
    const std::size_t count = count_strays(device_, positions, block);
    if (count == 0) {
      set().table().resize(0);
      return 0;
    }
    partition_strays(device_, positions, block, count, scratch_, order_);
    table_.copy_to_host({.count = count, .rows = device_address(order_) + positions.count - count});
    return count;
  }

  Pending<void> begin(const ParticleTable::Columns& described, ParticleExchange::Form form,
                      DeviceExchange::Round round, const Site& site) {
    const bool is_reverse = form == ParticleExchange::Form::reverse;
    round.signature = ParticleExchange::signature_of(described, form);
    if (!is_reverse) selection_.shift(table_.positions()->values, round);
    const Call call = set().exchange().call_for(
        is_reverse, described.size() == 1 ? described[0]->type : nullptr, site);
    set().exchange().links().require_idle(call);
    exchange_.start(call, std::move(round));
    return Pending<void>(PendingHandle({shared_from_this(), &exchange_}));
  }

  gpu::Device device_;
  ParticlesHandle handle_;
  DeviceTable table_;
  DeviceGhostSelection selection_;
  DeviceExchange exchange_;
  bool has_plan_ = false;
  RowArray scratch_;
  RowArray order_;
};

DeviceParticlesHandle::DeviceParticlesHandle(const gpu::Device& device,
                                             const ParticlesHandle& on_host,
                                             std::source_location location)
    : set_(std::make_shared<DeviceParticleSet>(device, on_host, location)) {}

std::shared_ptr<DeviceColumn> DeviceParticlesHandle::ids() const {
  return set_->table().ids();
}

std::shared_ptr<DeviceColumn> DeviceParticlesHandle::positions() const {
  return set_->table().positions();
}

std::shared_ptr<DeviceColumn> DeviceParticlesHandle::add_column(
    ParticleColumn column, bool needs_name, std::source_location location) const {
  return set_->add_column(std::move(column), needs_name, location);
}

std::size_t DeviceParticlesHandle::size() const {
  return set_->table().owned_count();
}

void DeviceParticlesHandle::add(std::size_t count) const {
  set_->add(count);
}

void DeviceParticlesHandle::select(gpu::Access<const std::size_t> indices) const {
  set_->select(indices);
}

void DeviceParticlesHandle::migrate(const Site& site) const {
  set_->migrate(site);
}

void DeviceParticlesHandle::build_ghosts(const Site& site) const {
  set_->build_ghosts(site);
}

Pending<void> DeviceParticlesHandle::start(std::span<const DevicePropertyHandle> properties,
                                           const Site& site, GhostCombiner combiner) const {
  return set_->start(properties, site, std::move(combiner));
}

}  // namespace bsp::detail
