#include "runtime/superstep/device_binding.hpp"

#include <bsp/core/error.hpp>

#include "runtime/superstep/engine.hpp"

namespace bsp::detail {

DeviceBinding::DeviceBinding(World& world)
    : engine_(engine_of(world).weak_from_this()),
      context_(engine_of(world).context().shared_from_this()),
      recorder_(engine_of(world).recorder()) {}

RankState& DeviceBinding::rank_state() const {
  return context_->rank_state();
}

World DeviceBinding::world() const {
  std::shared_ptr<Engine> engine = engine_.lock();
  if (!engine) throw UsageError("a gpu::Array is made on a Device whose World is gone");
  return World(std::move(engine));
}

bool DeviceBinding::shares_context_with(World& other) const {
  return &engine_of(other).context() == context_.get();
}

void DeviceBinding::add_hook(DeviceHook& hook) const {
  context_->add(hook);
}

void DeviceBinding::remove_hook(DeviceHook& hook) const noexcept {
  context_->remove(hook);
}

std::string DeviceBinding::fault(std::string_view cause) const {
  const std::shared_ptr<Engine> engine = engine_.lock();
  return engine ? engine->channel().fault(cause) : std::string(cause);
}

bool DeviceBinding::try_to_fail(const std::exception_ptr& exception) const {
  const std::shared_ptr<Engine> engine = engine_.lock();
  if (!engine || !engine->channel().is_open()) return false;
  engine->fail(exception);
  return true;
}

void DeviceBinding::record_device(std::string_view name) const {
  if (recorder_) recorder_->note_gpu(name);
}

void DeviceBinding::record_memory(std::int64_t size_bytes) const {
  if (recorder_) recorder_->add_device_memory(size_bytes);
}

bool DeviceBinding::has_started_exchange() const {
  return context_->has_started_exchange();
}

void DeviceBinding::record_operation(const GpuOperation& operation) const {
  if (recorder_) recorder_->add_gpu_operation(operation);
}

void DeviceBinding::record_wait(Nanoseconds time, bool is_emulated) const {
  if (!recorder_) return;
  if (is_emulated) {
    recorder_->add_emulation(time);
  } else {
    recorder_->add_gpu_wait(time);
  }
}

}  // namespace bsp::detail
