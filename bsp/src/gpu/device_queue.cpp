#include "gpu/device_queue.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_pending = 1024;
constexpr std::size_t most_blamed = 8;

}  // namespace

DeviceQueue::WaitScope::WaitScope(DeviceQueue& queue, bool counts)
    : queue_(counts && queue.is_recording() && !std::exchange(queue.is_in_wait_scope_, true)
                 ? &queue
                 : nullptr),
      start_(queue_ != nullptr ? now() : 0) {}

DeviceQueue::WaitScope::~WaitScope() {
  if (queue_ == nullptr) return;
  queue_->is_in_wait_scope_ = false;
  queue_->binding_.record_wait(now() - start_, queue_->is_emulated_);
}

DeviceQueue::DeviceQueue(DeviceBinding binding, std::unique_ptr<Driver> driver,
                         std::size_t memory_limit_bytes)
    : binding_(std::move(binding)),
      driver_(std::move(driver)),
      is_emulated_(driver_->name().empty()),
      memory_limit_bytes_(std::min(memory_limit_bytes, driver_->memory_bytes())),
      pinned_([this](std::size_t size_bytes) { return allocate_pinned(size_bytes); }),
      scratch_([this](std::size_t size_bytes) {
        Allocation block;
        command([&](Driver& device) { block = device.allocate(size_bytes); });
        if (!block) throw Error(fault("out of device memory for packing or reducing"));
        return block;
      }) {
  binding_.record_device(driver_->name());
  binding_.add_hook(*this);
}

DeviceQueue::~DeviceQueue() {
  wait_quietly();
  {
    const WaitScope emulating = emulation_scope();
    workspace_ = {};
    pinned_.clear();
    scratch_.clear();
  }
  binding_.remove_hook(*this);
  binding_.record_memory(-static_cast<std::int64_t>(allocated_bytes_));
}

void DeviceQueue::require_capacity(std::size_t size_bytes, std::string_view purpose) const {
  if (size_bytes <= memory_limit_bytes_) return;
  throw Error(fault(fmt::format("out of device memory: {} needs {} bytes, but the device has {}",
                                purpose, size_bytes, memory_limit_bytes_)));
}

Allocation DeviceQueue::allocate(std::size_t size_bytes, std::string_view purpose) {
  const WaitScope emulating = emulation_scope();
  Allocation block;
  if (size_bytes <= memory_limit_bytes_ - allocated_bytes_)
    command([&](Driver& device) { block = device.allocate(size_bytes); });
  if (!block) {
    throw Error(
        fault(fmt::format("out of device memory: {} needs {} bytes, and this rank's arrays hold {} "
                          "of the device's {}",
                          purpose, size_bytes, allocated_bytes_, memory_limit_bytes_)));
  }
  allocated_bytes_ += size_bytes;
  binding_.record_memory(static_cast<std::int64_t>(size_bytes));
  // A message that was never received may keep its block beyond the queue's end.
  std::byte* const data = block.get();
  return {data,
          [owner = weak_from_this(), kept = std::move(block), size_bytes](std::byte*) mutable {
            if (const auto queue = owner.lock()) queue->release(std::move(kept), size_bytes);
          }};
}

void DeviceQueue::release(Allocation block, std::size_t size_bytes) {
  const WaitScope emulating = emulation_scope();
  block.reset();
  allocated_bytes_ -= size_bytes;
  binding_.record_memory(-static_cast<std::int64_t>(size_bytes));
}

Allocation DeviceQueue::allocate_pinned(std::size_t size_bytes) {
  const WaitScope emulating = emulation_scope();
  Allocation block;
  guarded([&] { block = driver_->allocate_pinned(size_bytes); });
  if (!block) throw Error(fault(fmt::format("cannot pin {} bytes for a copy", size_bytes)));
  return block;
}

template <class Allocate>
const Allocation& DeviceQueue::grow(GrowingBlock& block, std::size_t size_bytes,
                                    Allocate allocate_block) {
  if (size_bytes > block.room_bytes) {
    const std::size_t room_bytes = room_to_grow(block.room_bytes, size_bytes);
    release_later(std::exchange(block.memory, allocate_block(room_bytes)));
    block.room_bytes = room_bytes;
  }
  return block.memory;
}

const Allocation& DeviceQueue::reserve(GrowingBlock& block, std::size_t size_bytes,
                                       std::string_view purpose) {
  return grow(block, size_bytes, [&](std::size_t bytes) { return allocate(bytes, purpose); });
}

const Allocation& DeviceQueue::reserve_pinned(GrowingBlock& block, std::size_t size_bytes) {
  return grow(block, size_bytes, [&](std::size_t bytes) { return allocate_pinned(bytes); });
}

unsigned* DeviceQueue::counter() {
  if (!counter_) {
    command([&](Driver& device) {
      counter_ = device.allocate(sizeof(unsigned));
      if (!counter_) throw DeviceFault("out of device memory for a reduction");
      device.zero({counter_.get(), sizeof(unsigned)});
    });
  }
  return reinterpret_cast<unsigned*>(counter_.get());
}

void DeviceQueue::command(FunctionRef<void(Driver&)> issue) {
  issue_batch();
  is_busy_ = true;
  guarded([&] { issue(*driver_); });
}

void DeviceQueue::enqueue(GpuOperation operation, FunctionRef<void(GpuOperation&)> issue) {
  issue_batch();
  Pending pending{std::move(operation)};
  pending.operation.is_overlapped =
      is_recording() && (!unsent_.empty() || binding_.has_started_exchange());
  const bool is_timed = is_recording() && !is_emulated_;
  guarded([&] {
    try {
      if (is_timed) pending.first_mark = driver_->mark();
      issue(pending.operation);
      if (is_timed) pending.last_mark = driver_->mark();
    } catch (const DeviceFault&) {
      // List this operation too, so that `blame` can name it.
      pending_.push_back(pending);
      throw;
    }
  });
  is_busy_ = true;
  pending_.push_back(std::move(pending));
}

void DeviceQueue::copy(GpuOperation::Kind kind, std::byte* to, Bytes from,
                       std::string_view kernel) {
  enqueue({kind, std::string(kernel), {.bytes = static_cast<double>(from.size())}},
          [&](GpuOperation&) { driver_->copy(to, from); });
}

void DeviceQueue::issue_batch() {
  if (batch_) std::exchange(batch_, nullptr)->issue(*this);
}

void DeviceQueue::block_on(FunctionRef<void()> work) {
  const WaitScope waiting(*this);
  guarded(work);
}

void DeviceQueue::post_messages() {
  while (!unsent_.empty()) {
    UnsentMessages* messages = unsent_.front();
    withdraw(*messages);
    messages->post();
  }
}

void DeviceQueue::post_ready_messages() {
  for (UnsentMessages* messages : std::vector(unsent_)) {
    if (messages->is_ready()) messages->post();
  }
}

void DeviceQueue::wait() {
  try {
    post_messages();
  } catch (...) {
    // The World has failed. A completion may write to a frame that this exception leaves.
    completions_.clear();
    throw;
  }
  finish(true);
}

void DeviceQueue::wait_if_long() {
  if (pending_.size() >= most_pending) wait();
}

void DeviceQueue::wait_quietly(FunctionRef<void()> last_work) noexcept {
  try {
    last_work();
    wait();
  } catch (const std::exception& error) {
    // If the World still exists, its next sync reports the failure.
    if (!binding_.try_to_fail(std::current_exception())) warn(error.what());
  }
}

void DeviceQueue::finish(bool is_computing) {
  issue_batch();
  if (is_busy_) {
    const WaitScope waiting(*this, is_computing);
    guarded([&] {
      driver_->wait();
      if (!is_recording()) return;
      for (auto& [operation, first_mark, last_mark] : pending_) {
        if (!is_emulated_) operation.seconds = driver_->seconds_between(first_mark, last_mark);
        binding_.record_operation(operation);
      }
    });
    is_busy_ = false;
    pending_.clear();
  }
  for (const auto& completion : std::exchange(completions_, {})) completion();
  pinned_.reclaim();
  scratch_.reclaim();
}

void DeviceQueue::guarded(FunctionRef<void()> action) {
  try {
    driver_->while_current(action);
  } catch (const DeviceFault& cause) {
    const auto error = std::make_exception_ptr(Error(fault(blame(cause))));
    pending_.clear();
    completions_.clear();
    batch_.reset();
    // The puts that were waiting for the failed work are lost, so the World must fail too.
    std::ignore = binding_.try_to_fail(error);
    std::rethrow_exception(error);
  }
}

std::string DeviceQueue::blame(const DeviceFault& fault) const {
  std::vector<std::string> names;
  if (!fault.kernel.empty()) names.push_back(excerpt(fault.kernel));
  for (const Pending& pending : pending_) {
    const std::string name = excerpt(pending.operation.kernel);
    if (fault.kernel.empty() && pending.operation.kind == GpuOperation::Kind::kernel &&
        names.size() < most_blamed && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  if (names.empty()) return fmt::format("the GPU failed: {}", fault.what());
  if (names.size() == 1) return fmt::format("kernel {} failed: {}", names[0], fault.what());
  return fmt::format(
      "one of the kernels {} failed: {}; with CUDA_LAUNCH_BLOCKING=1 it is the last "
      "to be launched",
      fmt::join(names, ", "), fault.what());
}

void DeviceQueue::before_sync() {
  for (SyncObserver* observer : observers_) observer->write_back();
  wait();
}

void DeviceQueue::after_delivery(const PendingRequests& requests) {
  for (std::size_t place = 0; place < observers_.size();) {
    if (observers_[place]->after_delivery(requests)) {
      ++place;
    } else {
      observers_[place] = observers_.back();
      observers_.pop_back();
    }
  }
}

}  // namespace bsp::detail
