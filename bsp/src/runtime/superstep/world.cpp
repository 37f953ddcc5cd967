#include <cmath>
#include <cstdio>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/world.hpp>

#include "core/memory/memory_scope.hpp"
#include "runtime/superstep/engine.hpp"

namespace bsp {

detail::Engine& detail::engine_of(World& world) {
  if (!world.engine_) [[unlikely]]
    throw UsageError("use of a World that has been moved from");
  return *world.engine_;
}

detail::PendingRequests& detail::requests_of(World& world) {
  return engine_of(world).requests();
}

detail::Team& detail::team_of(World& world) {
  return engine_of(world).team();
}

Phase::Phase(std::shared_ptr<detail::Recorder> recorder, std::string_view name)
    : recorder_(std::move(recorder)), token_(recorder_ ? recorder_->enter_phase(name) : 0) {}

Phase::~Phase() {
  if (recorder_) recorder_->leave_phase(token_);
}

Region::Region(std::shared_ptr<detail::Recorder> recorder, std::string_view name)
    : recorder_(std::move(recorder)), token_(recorder_ ? recorder_->enter_region(name) : 0) {}

Region::~Region() {
  if (recorder_) recorder_->leave_region(token_);
}

World::World(std::shared_ptr<detail::Engine> engine)
    : engine_(std::move(engine)),
      rank_(engine_->channel().rank()),
      size_(engine_->channel().size()) {}

World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

void World::sync(Site site) {
  detail::engine_of(*this).superstep(
      {.operation = "sync", .site = site, .is_recorded_as_sync = true});
}

Pending<void> World::start_sync(Site site) {
  return Pending<void>(detail::engine_of(*this).start_superstep(
      {.operation = "sync", .site = site, .is_recorded_as_sync = true}));
}

World World::make_neighbourhood(const std::vector<std::int64_t>& ranks, const Site& site) {
  return World(detail::engine_of(*this).neighbourhood(ranks, site));
}

World World::split(int colour, int key, Site site) {
  return World(detail::engine_of(*this).split(colour, key, site));
}

void World::work(double flops, double bytes) {
  const detail::Engine& engine = detail::engine_of(*this);
  if (!(flops >= 0 && bytes >= 0 && std::isfinite(flops + bytes))) [[unlikely]] {
    engine.channel().throw_usage(
        fmt::format("work({}, {}) needs amounts that are finite and at least 0", flops, bytes));
  }
  if (engine.recorder()) engine.recorder()->add_work(flops, bytes);
}

void World::parameter(std::string_view name, double value) {
  const detail::Engine& engine = detail::engine_of(*this);
  if (!std::isfinite(value)) {
    engine.channel().throw_usage(
        fmt::format("parameter \"{}\" is {}, but must be finite", name, value));
  }
  if (engine.recorder()) engine.recorder()->set_parameter(name, value);
}

Phase World::phase(std::string_view name) {
  return {detail::engine_of(*this).recorder(), name};
}

Region World::region(std::string_view name) {
  return {detail::engine_of(*this).recorder(), name};
}

void World::abort(std::string_view message, std::source_location location) {
  detail::Engine& engine = detail::engine_of(*this);
  const Site site(location);
  const auto error = std::make_exception_ptr(Error(engine.channel().fault(message, &site)));
  engine.fail(error);
  std::rethrow_exception(error);
}

void World::print(std::string_view text) {
  // Or whichever rank prints first would pay for the buffer of stdout.
  const detail::UncountedMemory uncounted;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace bsp
