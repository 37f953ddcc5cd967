#include "core/cpu/preemption.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/cpu/cpu_time.hpp"

namespace bsp::detail {
namespace {

class PreemptionMeter {
 public:
  PreemptionMeter() = default;
  PreemptionMeter(const PreemptionMeter&) = delete;
  PreemptionMeter& operator=(const PreemptionMeter&) = delete;
  ~PreemptionMeter() {
    if (scheduler_file_ >= 0) close(scheduler_file_);
  }

  Preemption read(Nanoseconds time) {
    if (time - last_.time >= Preemption::resolution && has_fine_clock_) update(time);
    return {total_, last_.time, this};
  }

 private:
  struct Sample {
    Nanoseconds cpu = 0;
    long sleep_count = 0;
    Nanoseconds queued = 0;
    Nanoseconds time = 0;
  };

  /// The time that this thread has spent in a run queue, or 0 if the system does not tell.
  [[nodiscard]] Nanoseconds queued_time() const {
    std::array<char, 80> text{};
    if (pread(scheduler_file_, text.data(), text.size() - 1, 0) <= 0) return 0;
    char* second_field = nullptr;
    std::strtoll(text.data(), &second_field, 10);
    return std::strtoll(second_field, nullptr, 10);
  }

  [[nodiscard]] Sample sample() const {
    const Nanoseconds cpu = own_cpu_time();
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return {cpu, usage.ru_nvcsw, queued_time(), now()};
  }

  void update(Nanoseconds time) {
    // Less than this is the work of interrupts, which a rank with its own core meets too.
    constexpr Nanoseconds shortest_preemption = 20'000;
    const Sample before = std::exchange(last_, sample());
    Nanoseconds lost = (time - before.time) - (last_.cpu - before.cpu);
    // The CPU clock also stands while the thread sleeps. The run queue's does not miss that, but
    // misses what a hypervisor takes, and includes a preemption during the sample itself.
    if (last_.sleep_count != before.sleep_count)
      lost = std::min(lost, (last_.queued - before.queued) - (last_.time - time));
    if (lost >= shortest_preemption) total_ += lost;
  }

  static bool is_cpu_clock_fine() {
    const Nanoseconds first = own_cpu_time();
    const Nanoseconds second = own_cpu_time();
    return first < second && second < own_cpu_time();
  }

  int scheduler_file_ = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  bool has_fine_clock_ = is_cpu_clock_fine();
  Sample last_ = sample();
  Nanoseconds total_ = 0;
};

}  // namespace

Preemption Preemption::of_this_thread(Nanoseconds time) {
  thread_local PreemptionMeter meter;
  return meter.read(time);
}

}  // namespace bsp::detail
