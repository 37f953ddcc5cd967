#include "core/cpu/cpu_time.hpp"

#include <ctime>

#include <sys/syscall.h>
#include <unistd.h>

namespace bsp::detail {
namespace {

Nanoseconds read_cpu_clock(clockid_t clock) {
  timespec time{};
  return clock_gettime(clock, &time) == 0 ? (time.tv_sec * 1'000'000'000) + time.tv_nsec : 0;
}

}  // namespace

pid_t this_thread_system_id() {
  // glibc has gettid only from 2.30 on.
  return static_cast<pid_t>(syscall(SYS_gettid));
}

Nanoseconds own_cpu_time() {
  return read_cpu_clock(CLOCK_THREAD_CPUTIME_ID);
}

Nanoseconds cpu_time_of_thread(pid_t system_id) {
  // Linux's encoding of a thread's clock, as pthread_getcpuclockid makes it from a pthread_t.
  constexpr unsigned scheduler_clock_of_thread = 6;
  return read_cpu_clock(
      static_cast<clockid_t>((~static_cast<unsigned>(system_id) << 3) | scheduler_clock_of_thread));
}

Nanoseconds process_cpu_time() {
  return read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace bsp::detail
