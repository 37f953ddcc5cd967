#include <array>

#include "gpu/driver/copy_stream.hpp"
#include "gpu/driver/cuda_result.cuh"

namespace bsp::detail {
namespace {

class CudaCopyStream final : public CopyStream {
 public:
  CudaCopyStream(gpu::Stream kernels, bool is_timed) : kernels_(kernels) {
    // A blocking stream would wait for all kernels, if those are on the legacy default stream.
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    stream_.reset(stream);
    if (!is_timed) return;
    for (Timer& timer : timers_)
      timer = {make_event(cudaEventDefault), make_event(cudaEventDefault)};
  }

  void follow_kernels() override { order(kernels_, stream_.get()); }
  void precede_kernels() override { order(stream_.get(), kernels_); }

  void copy(Way way, std::byte* to, Bytes from) override {
    const Timer& timer = timers_[static_cast<std::size_t>(way)];
    if (timer.start) record(timer.start, stream_.get());
    check_cuda(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, stream_.get()),
               "cudaMemcpyAsync");
    if (timer.end) record(timer.end, stream_.get());
  }

  [[nodiscard]] bool is_done() override {
    const cudaError_t result = cudaStreamQuery(stream_.get());
    if (result != cudaErrorNotReady) check_cuda(result, "cudaStreamQuery");
    return result == cudaSuccess;
  }
  void wait() override {
    check_cuda(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
  }

  [[nodiscard]] std::optional<double> seconds(Way way) override {
    const Timer& timer = timers_[static_cast<std::size_t>(way)];
    if (!timer.start) return std::nullopt;
    return seconds_between_events(timer.start.get(), timer.end.get());
  }

 private:
  struct Destroy {
    void operator()(cudaEvent_t event) const { cuda_succeeds(cudaEventDestroy(event)); }
    void operator()(cudaStream_t stream) const { cuda_succeeds(cudaStreamDestroy(stream)); }
  };
  using Event = std::unique_ptr<CUevent_st, Destroy>;
  struct Timer {
    Event start;
    Event end;
  };

  static Event make_event(unsigned flags) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, flags), "cudaEventCreate");
    return Event(event);
  }
  static void record(const Event& event, cudaStream_t stream) {
    check_cuda(cudaEventRecord(event.get(), stream), "cudaEventRecord");
  }
  /// A wait is for the event's last record before it, so one event serves for all.
  void order(cudaStream_t earlier, cudaStream_t later) {
    record(ordering_, earlier);
    check_cuda(cudaStreamWaitEvent(later, ordering_.get(), 0), "cudaStreamWaitEvent");
  }

  cudaStream_t kernels_;
  std::unique_ptr<CUstream_st, Destroy> stream_;
  Event ordering_ = make_event(cudaEventDisableTiming);
  std::array<Timer, 2> timers_;
};

}  // namespace

std::unique_ptr<CopyStream> make_cuda_copy_stream(gpu::Stream kernels, bool is_timed) {
  return std::make_unique<CudaCopyStream>(kernels, is_timed);
}

}  // namespace bsp::detail
