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

/// An argument of a launch, from `read`, `update` or `overwrite`.
template <class T>
struct Access {
  using Element = T;
  detail::DeviceAccess raw;
};

struct DeviceOptions {
  /// Default: BSP_DEVICE, or `Options::device`.
  std::optional<Backend> backend = std::nullopt;
  /// Which GPU. Default: the rank's place in its node, modulo the number of GPUs.
  std::optional<int> index = std::nullopt;
  /// Arrays may take no more than this, as for trying out a smaller card.
  std::optional<std::size_t> memory_bytes = std::nullopt;
};

/// One rank's queue of work on a GPU. Work runs in order and later; every sync waits for it.
/// Nothing here communicates, so some ranks of a job may have a Device and others none.
///
/// A launch takes accesses to arrays, then a BSP_KERNEL body that captures by value. The body gets
/// an index for each dimension, then a View for each access. Running out of the device's memory
/// throws Error. So does a kernel's fault, from the next wait, and it fails the World.
class Device {
 public:
  /// Throws Error if the back end is `cuda` and there is no GPU.
  explicit Device(World& world, const DeviceOptions& options = {},
                  bool has_gpu_code = detail::compiles_for_gpu);

  [[nodiscard]] bool is_emulated() const;
  /// The card's, or "emulated".
  [[nodiscard]] std::string name() const;

  /// Runs the body once for each item, in no order.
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

  /// Likewise, and waits for what the bodies return, combined by `op` in an order that only the
  /// number of items decides. `op` is associative and commutative, and `identity` changes nothing.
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

  /// For libraries and kernels of one's own. The last argument is a host function, which is called
  /// now with the Stream and a device pointer for each access, and queues its work on that stream.
  template <class... Arguments>
  void submit(const Kernel& kernel, const Arguments&... arguments) {
    issue({kernel, Form::submitted, kernel.items}, arguments...,
          [](detail::Dispatch& dispatch, const auto& call, auto... views) {
            call(dispatch.stream, views.data()...);
          });
  }

  /// Returns once all work has ended. Only timers and pointers of one's own need it.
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

  /// `parts` are the accesses, the body, and what starts the body.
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

  /// Its arrays share it.
  std::shared_ptr<detail::DeviceQueue> queue_;
};

}  // namespace bsp::gpu
