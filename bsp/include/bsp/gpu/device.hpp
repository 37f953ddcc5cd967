#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/options.hpp>
#include <bsp/gpu/detail/box_bodies.hpp>
#include <bsp/gpu/detail/launch.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp::gpu {

/// A range of an array and how a kernel uses it: the result of `read`, `update` or `overwrite`.
template <class T>
struct Access {
  /// The type of the elements, which is const for `read`.
  using Element = T;
  /// For internal use.
  detail::DeviceAccess raw;

  /// The number of elements in the range.
  [[nodiscard]] std::size_t size() const { return raw.count; }
  /// For internal use.
  [[nodiscard]] View<T> view(std::byte* data) const { return {reinterpret_cast<T*>(data), size()}; }
};

/// Settings of one Device.
///
///     bsp::gpu::DeviceOptions options;
///     options.backend = bsp::Backend::emulated;
///     options.memory_bytes = std::size_t{1} << 30;
///     bsp::gpu::Device device(world, options);
struct DeviceOptions {
  /// Where this Device's kernels run. Default: `Options::device`, or else `BSP_DEVICE`.
  std::optional<Backend> backend = std::nullopt;
  /// The number of the GPU.
  ///
  /// By default the ranks of a node that see the same cards, by `CUDA_VISIBLE_DEVICES` and by their
  /// control groups, take them in turn. That follows Slurm's `--gpus-per-node`, `--gpus-per-task`
  /// and `--gpu-bind`. The card becomes the thread's current one. Inside a host application that
  /// has chosen a GPU, a rank takes that one, and leaves the host's choice as it is.
  std::optional<int> index = std::nullopt;
  /// A limit on the device memory that arrays may allocate, such as to try out a smaller card.
  std::optional<std::size_t> memory_bytes = std::nullopt;
  /// The program's own stream, on which all of the Device's work is then queued, in order with the
  /// program's. It must be one of the thread's current GPU, and outlive the Device and its arrays.
  /// Default: a new stream, which is ordered with the legacy default stream only.
  std::optional<Stream> stream = std::nullopt;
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
/// **Kernels.** The last `arguments` of a launch are accesses to arrays (`read`, `update`,
/// `overwrite`) and then the body: a `BSP_KERNEL` lambda that captures by value, and is copied. The
/// body receives one index for each dimension, and then one View for each access. It must reach
/// memory through its Views: a captured pointer to host memory works on the emulated device, but
/// not on a card.
///
/// **Failures.** A launch throws UsageError if its Kernel is invalid or an array is on another
/// Device. If device memory runs out it throws Error, which names the kernel and the array. A
/// launch that CUDA refuses throws Error at once, and a fault in a running kernel from the next
/// call that waits for the device. Both name the kernel, and fail the World. A GPU reports faults
/// late, so the message lists the kernels since the wait before.
///
/// An error that the program's own CUDA calls have left for `cudaGetLastError` stays there, except
/// that `submit` and whatever uses CUB clear it: the calls of gpu/algorithms.hpp, `migrate`,
/// `build_ghosts` and `reduce_ghosts`.
///
/// **Races.** A kernel in which one thread writes what another touches is wrong on a card, and the
/// emulated device does not let it look right. It scrambles the order of the threads, and runs one
/// block of up to 1,024 as if at once: all read the old values, and their writes land together. If
/// a write is lost there, it warns, once in a process.
///
/// With `Options::check` the emulated device watches every thread, and the first race is an error
/// that names the threads and the element. On a machine with a card, set both `BSP_CHECK=1` and
/// `BSP_DEVICE=emulated`.
///
/// - The check takes 8 bytes for each element of the arrays that a kernel writes.
/// - It goes by whole elements, so two threads that write different members of one struct count
///   too. A reference that a thread takes and does not use counts as a read.
/// - It does not see a thread's writes if together they leave a value as it was, an access through
///   `View::data`, or what `submit` runs. It knows no atomics but those of gpu/atomics.hpp.
class Device {
 public:
  /// Opens the device. Throws Error if no GPU can be used where one must be; Backend says when that
  /// is. Leave `has_gpu_code` at its default, which tells whether nvcc compiles the calling file.
  explicit Device(World& world, const DeviceOptions& options = {},
                  bool has_gpu_code = detail::compiles_for_gpu);

  /// Whether kernels run on the host, by choice or because `Backend::automatic` has fallen back.
  [[nodiscard]] bool is_emulated() const;
  /// The GPU's name, or "emulated".
  [[nodiscard]] std::string name() const;
  /// The stream of the Device's work. Null on the emulated device.
  [[nodiscard]] Stream stream() const;

  /// Queues a kernel that runs the body once for each of n work items, in no particular order, and
  /// normally returns without waiting. The body receives the item's index, as a `std::size_t`.
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<1> items, const Arguments&... arguments) {
    map<1>(kernel, items, arguments...);
  }
  /// Launches `{nx, ny}` work items. The body receives x and y.
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<2> items, const Arguments&... arguments) {
    map<2>(kernel, items, arguments...);
  }
  /// Launches `{nx, ny, nz}` work items. The body receives x, y and z.
  template <class... Arguments>
  void launch(const Kernel& kernel, Extent<3> items, const Arguments&... arguments) {
    map<3>(kernel, items, arguments...);
  }
  /// Launches a work item for each point of a Box. The body receives its coordinates, each as an
  /// Index.
  template <std::size_t D, class... Arguments>
  void launch(const Kernel& kernel, const Box<D>& box, const Arguments&... arguments) {
    detail::issue(*queue(), {kernel, Form::map, detail::items_of(box), D, {}, box.first},
                  arguments..., [&]<class Body>(auto& dispatch, const Body& body, auto... views) {
                    detail::dispatch_map<D>(dispatch, detail::BodyOnBox<D, Body>{box.first, body},
                                            views...);
                  });
  }
  /// Likewise covers up to six boxes that do not overlap, such as `Grid::boundary`, in one launch.
  template <std::size_t D, class... Arguments>
  void launch(const Kernel& kernel, const std::vector<Box<D>>& boxes,
              const Arguments&... arguments) {
    require_box_count(kernel, boxes.size(), detail::BoxList<D>::most_boxes);
    detail::BoxList<D> list;
    std::size_t count = 0;
    for (std::size_t i = 0; i < boxes.size(); count += boxes[i++].size())
      list.entries[i] = {boxes[i].first, detail::items_of(boxes[i]), count,
                         count + boxes[i].size()};
    detail::issue(*queue(), {kernel, Form::map, {count}}, arguments...,
                  [&]<class Body>(auto& dispatch, const Body& body, auto... views) {
                    detail::dispatch_map<1>(dispatch, detail::BodyOnBoxes<D, Body>{list, body},
                                            views...);
                  });
  }

  /// Runs the body once for each work item, waits for the device, and returns the bodies' results
  /// combined by `op`. The reduction covers this rank only. `op` must be associative, commutative
  /// and callable on the device, with `identity` as its neutral element. The order of combination
  /// depends only on the number of items, so floating-point results have the same bits on every
  /// run. T must be Sendable and of at most 128 bytes.
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<1> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<1>(kernel, items, identity, op, arguments...);
  }
  /// Reduces over `{nx, ny}` work items. The body receives x and y.
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<2> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<2>(kernel, items, identity, op, arguments...);
  }
  /// Reduces over `{nx, ny, nz}` work items. The body receives x, y and z.
  template <class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, Extent<3> items, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold<3>(kernel, items, identity, op, arguments...);
  }
  /// Reduces over the points of a Box. The body receives their coordinates, each as an Index.
  template <std::size_t D, class T, class Op, class... Arguments>
  [[nodiscard]] T reduce(const Kernel& kernel, const Box<D>& box, const T& identity, const Op& op,
                         const Arguments&... arguments) {
    return fold_adapted<D>(
        {kernel, Form::reduction, detail::items_of(box), D, {}, box.first}, identity, op,
        [&]<class Body>(const Body& body) { return detail::BodyOnBox<D, Body>{box.first, body}; },
        arguments...);
  }

  /// Lets a library such as Thrust or cuBLAS, or a hand-written CUDA kernel, use the arrays. The
  /// last argument is a host function. It is called before `submit` returns, with the Stream and a
  /// device pointer for each access, and must queue its work on that stream. On the emulated device
  /// the stream is null and the pointers are to host memory.
  ///
  /// The ledger lists the call with what `kernel` declares.
  ///
  ///     device.submit({.name = "reverse", .bytes = 16.0 * n}, bsp::gpu::update(u),
  ///                   [&](bsp::gpu::Stream stream, double* data) {
  ///                     if (stream == nullptr) return std::reverse(data, data + n);
  ///                     thrust::reverse(thrust::cuda::par_nosync.on(stream), data, data + n);
  ///                   });
  template <class... Arguments>
  void submit(const Kernel& kernel, const Arguments&... arguments) {
    detail::issue(*queue(), {kernel, Form::submitted, kernel.items}, arguments...,
                  [](detail::Dispatch& dispatch, const auto& call, auto... views) {
                    detail::dispatch_submission(dispatch,
                                                [&] { call(dispatch.stream, views.data()...); });
                  });
  }

  /// Blocks until all queued work has finished. Syncs and host accesses wait by themselves, so this
  /// is needed only for timing, and before touching device memory that an Array wraps.
  void wait();

  /// For internal use. Throws UsageError if the Device has been moved from.
  [[nodiscard]] const std::shared_ptr<detail::DeviceQueue>& queue() const;

 private:
  using Form = detail::KernelRequest::Form;

  template <int Dimensions, class... Arguments>
  void map(const Kernel& kernel, Shape items, const Arguments&... arguments) {
    detail::issue(*queue(), {kernel, Form::map, items, Dimensions}, arguments...,
                  [](detail::Dispatch& dispatch, const auto& body, auto... views) {
                    detail::dispatch_map<Dimensions>(dispatch, body, views...);
                  });
  }

  template <int Dimensions, class T, class Op, class... Arguments>
  T fold(const Kernel& kernel, Shape items, const T& identity, const Op& op,
         const Arguments&... arguments) {
    return fold_adapted<Dimensions>({kernel, Form::reduction, items, Dimensions}, identity, op,
                                    std::identity(), arguments...);
  }

  /// `adapt` makes a body that takes the indices of items from the caller's.
  template <int Dimensions, class T, class Op, class Adapt, class... Arguments>
  T fold_adapted(detail::KernelRequest request, const T& identity, const Op& op, const Adapt& adapt,
                 const Arguments&... arguments) {
    static_assert(Sendable<T> && sizeof(T) <= 128,
                  "a reduction's value must be trivially copyable, and of at most 128 bytes");
    detail::require_kernel_type<T>();
    T result = identity;
    request.result = detail::mutable_bytes_of(result);
    detail::issue(*queue(), request, arguments...,
                  [&](detail::Dispatch& dispatch, const auto& body, auto... views) {
                    detail::dispatch_reduction<Dimensions>(dispatch, identity, op, adapt(body),
                                                           views...);
                  });
    return result;
  }

  void require_box_count(const Kernel& kernel, std::size_t count, std::size_t most) const;

  /// Shared with the Device's arrays, which may outlive it.
  std::shared_ptr<detail::DeviceQueue> queue_;
};

}  // namespace bsp::gpu
