#pragma once

#include <memory>

#include <bsp/core/combiner.hpp>
#include <bsp/gpu/detail/device_elements.hpp>

namespace bsp::detail {

class ArrayHandle;

/// The type-erased part of a gpu::Array that other ranks address.
class DeviceArray {
 public:
  /// The arguments of the constructor.
  struct Parameters {
    DeviceElements::Parameters elements;
    /// The World in which to register the array; null for the Device's World.
    World* world = nullptr;
    bool is_local = false;
    Combiner accumulator{};
  };

  DeviceArray(gpu::Device& device, const Parameters& making);
  DeviceArray(DeviceArray&& other) noexcept;
  DeviceArray& operator=(DeviceArray&& other) noexcept;
  ~DeviceArray();

  [[nodiscard]] const DeviceElements& elements() const;
  void resize(std::size_t size);

  void put(int rank, Selection remote, const DeviceSlice& values);
  void accumulate(int rank, std::size_t index, const DeviceSlice& values);
  void get(int rank, const Selection& remote, const DeviceSlice& into);
  /// Returns the handle for requests whose local data is in host memory. First waits for puts that
  /// are still queued behind device work, so that requests keep their order of issue.
  [[nodiscard]] ArrayHandle& handle(int rank, const char* call);

 private:
  struct State;
  [[nodiscard]] State& state() const;
  void send(int rank, Selection remote, const DeviceSlice& values, bool adds);

  std::unique_ptr<State> state_;
};

}  // namespace bsp::detail
