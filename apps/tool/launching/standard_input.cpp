#include "tool/launching/standard_input.hpp"

#include <array>
#include <climits>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace apps::tool {
namespace {

/// What earlier runs have taken from a stream.
int taken_input() {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  return file;
}

/// Reads no more of the stream than the program does, since it may never end.
[[noreturn]] void feed(int pipe_end) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::array<char, PIPE_BUF> block{};
  for (off_t offset = 0;;) {
    ssize_t count = pread(taken_input(), block.data(), block.size(), offset);
    if (count == 0) {
      count = read(STDIN_FILENO, block.data(), block.size());
      if (count > 0) count = pwrite(taken_input(), block.data(), count, offset);
    }
    if (count <= 0 || write(pipe_end, block.data(), count) != count) _exit(0);
    offset += count;
  }
}

/// Whoever opens a descriptor anew starts at its beginning, so the rest of a file needs its own.
int copy_of_input_from(off_t offset) {
  const int copy = memfd_create("input", MFD_CLOEXEC);
  while (sendfile(copy, STDIN_FILENO, &offset, INT_MAX) > 0) {
  }
  lseek(copy, 0, SEEK_SET);
  return copy;
}

bool has_writer_ended() {
  static const bool has_ended = [] {
    constexpr int wait_milliseconds = 50;
    pollfd input{STDIN_FILENO, 0, 0};
    return poll(&input, 1, wait_milliseconds) == 1 && (input.revents & POLLHUP) != 0;
  }();
  return has_ended;
}

}  // namespace

RepeatedInput::RepeatedInput() {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0) return;
  if (S_ISREG(status.st_mode)) {
    const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    descriptor_ =
        offset == 0 ? open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC) : copy_of_input_from(offset);
  } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    repeat_stream();
  }
}

void RepeatedInput::repeat_stream() {
  std::array<int, 2> ends{};
  if (taken_input() < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  descriptor_ = ends[0];
  // A pipe that holds all of the input is copied and left as it is, for a shell's loop that reads
  // it.
  const int capacity = fcntl(STDIN_FILENO, F_GETPIPE_SZ);
  const bool is_copied = capacity > 0 && has_writer_ended() &&
                         fcntl(ends[1], F_SETPIPE_SZ, capacity) >= 0 &&
                         tee(STDIN_FILENO, ends[1], capacity, SPLICE_F_NONBLOCK) >= 0;
  if (!is_copied) {
    feeder_ = fork();
    if (feeder_ == 0) feed(ends[1]);
  }
  close(ends[1]);
}

RepeatedInput::~RepeatedInput() {
  if (feeder_ > 0) {
    kill(feeder_, SIGKILL);
    waitpid(feeder_, nullptr, 0);
  }
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace apps::tool
