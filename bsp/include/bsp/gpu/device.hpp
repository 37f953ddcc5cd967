#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include <bsp/core/function_ref.hpp>
#include <bsp/core/options.hpp>
#include <bsp/gpu/detail/kernels.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp::detail {
class DeviceQueue;
class DeviceArray;
}  // namespace bsp::detail

namespace bsp::gpu {

/// A range of an array and how a kernel uses it: the result of `read`, `update` or `overwrite`.
template <class T>
struct Access {
  using Element = T;
  detail::DeviceAccess raw;
};

/// Settings of one Device.
///
///     bsp::gpu::DeviceOptions options;
///     options.backend = bsp::Backend::emulated;
///     options.memory_bytes = std::size_t{1} << 30;
///     bsp::gpu::Device device(world, options);
struct DeviceOptions {
  /// Where kernels run. Default: `Options::device`, or else BSP_DEVICE.
  std::optional<Backend> backend = std::nullopt;
  /// The number of the GPU. Default: the one that a host application has made current; else this
  /// rank's number within its node, modulo the number of GPUs.
  std::optional<int> index = std::nullopt;
  /// A limit on the device memory that arrays may allocate, such as to try out a smaller card.
  std::optional<std::size_t> memory_bytes = std::nullopt;
};

/// One rank's in-order, asynchronous queue of work on a GPU, or on its emulation on the host.
///
///     bsp::gpu::Device device(world);
///     bsp::gpu::Array<double> x(device, 1000);
///     device.launch({.name = "fill"}, x.size(), bsp::gpu::overwrite(x),
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<double> v) { v[i] = 0.5 * i; });
///     const double last = x.host_read()[999];  // waits for the kernel
///
/// Every sync waits for the queued work. No call here communicates or adds to h, so some ranks of a
/// job may have a Device and others none.
///
/// The last `arguments` of a launch are accesses to arrays (`read`, `update`, `overwrite`) and then
/// the body: a BSP_KERNEL lambda that captures by value, and is copied. The body receives one index
/// for each dimension, and then one View for each access.
///
/// A launch throws UsageError if its Kernel is invalid or an array is on another Device, and Error
/// if device memory runs out. A fault in a kernel throws Error from the next call that waits for
/// the device, and fails the World.
class Device {
 public:
  /// Opens the device. Throws Error if the back end is `cuda` and no GPU can be used; `automatic`
  /// falls back to emulation if there is no GPU, but throws if there is one that cannot be opened.
  /// Leave `has_gpu_code` at its default, which tells whether nvcc compiles the calling file.
  explicit Device(World& world, const DeviceOptions& options = {},
                  bool has_gpu_code = detail::compiles_for_gpu);

  [[nodiscard]] bool is_emulated() const;
  /// The GPU's name, or "emulated".
  [[nodiscard]] std::string name() const;

  /// Queues a kernel that runs the body once for each work item, in no particular order, and
  /// normally returns without waiting. `items` is `n`, `{nx, ny}` or `{nx, ny, nz}`.
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<1> items, const Arguments&... arguments) {
    map<1>(kernel, items, arguments...);
  }
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<2> items, const Arguments&... arguments) {
    map<2>(kernel, items, arguments...);
  }
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<3> items, const Arguments&... arguments) {
    map<3>(kernel, items, arguments...);
  }

  /// Runs the body once for each work item, waits for the device, and returns the bodies' results
  /// combined by `op`. The reduction covers this rank only. `op` must be associative, commutative
  /// and callable on the device, with `identity` as its neutral element. The order of combination
  /// depends only on the number of items. T must be Sendable and of at most 128 bytes.
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<1> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<1>(kernel, items, identity, op, arguments...);
  }
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<2> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<2>(kernel, items, identity, op, arguments...);
  }
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<3> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<3>(kernel, items, identity, op, arguments...);
  }

  /// Lets a library such as cuBLAS, or a hand-written CUDA kernel, use the arrays. The last
  /// argument is a host function. It is called before `submit` returns, with the Stream and a
  /// device pointer for each access, and must queue its work on that stream. On the emulated device
  /// the stream is null and the pointers are to host memory.
  template <class... Arguments>
  void submit(const Kernel& kernel, const Arguments&... arguments) {
    issue({kernel, Form::submitted, kernel.items}, arguments...,
          [](detail::Dispatch& dispatch, const auto& call, auto... views) {
            detail::dispatch_submission(dispatch, [&] { call(dispatch.stream, views.data()...); });
          });
  }

  /// Blocks until all queued work has finished. Syncs and host accesses wait by themselves, so this
  /// is needed only for timing, and before touching device memory that an Array wraps.
  void wait();

 private:
  friend class detail::DeviceArray;

  enum class Form : std::uint8_t { map, reduction, submitted };
  struct Request {
    const Kernel& kernel;
    Form form;
    Shape items;
    int dimensions = 1;
    detail::MutableBytes result{};
  };

  template <int Dimensions, class... Arguments>
  void map(const Kernel& kernel, Shape items, const Arguments&... arguments) {
    issue({kernel, Form::map, items, Dimensions}, arguments...,
          [](detail::Dispatch& dispatch, const auto& body, auto... views) {
            detail::dispatch_map<Dimensions>(dispatch, body, views...);
          });
  }

  template <int Dimensions, class T, class Op, class... Arguments>
  T fold(const Kernel& kernel, Shape items, const T& identity, const Op& op,
         const Arguments&... arguments) {
    static_assert(Sendable<T> && sizeof(T) <= 128,
                  "a reduction's value must be trivially copyable, and of at most 128 bytes");
    T result = identity;
    issue({kernel, Form::reduction, items, Dimensions, detail::mutable_bytes_of(result)},
          arguments..., [&](detail::Dispatch& dispatch, const auto& body, auto... views) {
            detail::dispatch_reduction<Dimensions>(dispatch, identity, op, body, views...);
          });
    return result;
  }

  /// `parts` are the accesses, then the kernel's body, then a function that dispatches the body.
  template <class... Parts>
  void issue(const Request& request, const Parts&... parts) {
    static_assert(sizeof...(Parts) >= 2, "a launch ends with the kernel's body");
    issue_tied(request, std::tie(parts...), std::make_index_sequence<sizeof...(Parts) - 2>());
  }

  template <class Tuple, std::size_t... Place>
  void issue_tied(const Request& request, const Tuple& parts, std::index_sequence<Place...>) {
    constexpr std::size_t count = sizeof...(Place);
    std::array<detail::DeviceAccess, count> accesses{std::get<Place>(parts).raw...};
    run(request, accesses, [&](detail::Dispatch& dispatch) {
      std::get<count + 1>(parts)(dispatch, std::get<count>(parts),
                                 view_of(std::get<Place>(parts), accesses[Place])...);
    });
  }

  template <class T>
  static View<T> view_of(const Access<T>& /*typed*/, const detail::DeviceAccess& access) {
    return {reinterpret_cast<T*>(access.data), access.count};
  }

  void run(const Request& request, std::span<detail::DeviceAccess> accesses,
           FunctionRef<void(detail::Dispatch&)> start);

  /// Shared with the Device's arrays, which may outlive it.
  std::shared_ptr<detail::DeviceQueue> queue_;
};

}  // namespace bsp::gpu
