#pragma once

#include <array>
#include <span>
#include <tuple>

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/detail/kernels.hpp>
#include <bsp/grid/box.hpp>

// Takes a launch's typed arguments apart, and hands them to the compiled part of the library.
namespace bsp::detail {

struct KernelRequest {
  /// An `algorithm` is like a reduction, but makes its own launches.
  enum class Form : std::uint8_t { map, reduction, submitted, algorithm };

  const gpu::Kernel& kernel;
  Form form;
  gpu::Shape items;
  int dimensions = 1;
  /// Unless it is empty, the launch waits, and copies the start of `Dispatch::partials` here.
  MutableBytes result{};
  /// For a launch on a Box: its first point.
  std::span<const Index> origin{};
};

void run_kernel(DeviceQueue& queue, const KernelRequest& request, std::span<DeviceAccess> accesses,
                FunctionRef<void(Dispatch&)> start);

template <class Tuple, std::size_t... Place>
void issue_tied(DeviceQueue& queue, const KernelRequest& request, const Tuple& parts,
                std::index_sequence<Place...> /*places*/) {
  constexpr std::size_t count = sizeof...(Place);
  std::array<DeviceAccess, count> accesses{std::get<Place>(parts).raw...};
  run_kernel(queue, request, accesses, [&](Dispatch& dispatch) {
    std::get<count + 1>(parts)(dispatch, std::get<count>(parts),
                               std::get<Place>(parts).view(accesses[Place].data)...);
  });
}

/// `parts` are the accesses, then the kernel's body, then a function that dispatches the body.
template <class... Parts>
void issue(DeviceQueue& queue, const KernelRequest& request, const Parts&... parts) {
  static_assert(sizeof...(Parts) >= 2, "a launch ends with the kernel's body");
  issue_tied(queue, request, std::tie(parts...), std::make_index_sequence<sizeof...(Parts) - 2>());
}

}  // namespace bsp::detail
