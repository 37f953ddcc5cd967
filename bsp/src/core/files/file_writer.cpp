#include "core/files/file_writer.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(int error = errno) {
  throw std::system_error(error, std::generic_category());
}

/// Duplicates a descriptor to a number above 2. If the shell has closed a standard stream and the
/// file took its number, the program's own output would go into the file.
int duplicate(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) fail();
  return copy;
}

bool is_same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

class BlockedWriteSignals {
 public:
  BlockedWriteSignals() {
    sigset_t blocked;
    sigset_t pending;
    sigemptyset(&blocked);
    sigemptyset(&to_discard_);
    sigpending(&pending);
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
      sigaddset(&blocked, signal);
      // A signal that is already pending belongs to the host application, and must not be
      // discarded.
      if (sigismember(&pending, signal) == 0) sigaddset(&to_discard_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier_mask_);
  }
  BlockedWriteSignals(const BlockedWriteSignals&) = delete;
  BlockedWriteSignals& operator=(const BlockedWriteSignals&) = delete;
  ~BlockedWriteSignals() {
    const timespec no_wait{};
    while (sigtimedwait(&to_discard_, nullptr, &no_wait) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  }

 private:
  sigset_t earlier_mask_{};
  sigset_t to_discard_{};
};

}  // namespace

Destination Destination::of(const std::string& path) {
  if (path.empty()) fail(ENOENT);
  constexpr int most_links = 40;
  fs::path place = fs::absolute(path);
  for (int link = 0; link < most_links; ++link) {
    const fs::path folder = fs::canonical(place.parent_path());
    const std::string name = place.filename();
    place = folder / name;
    // A link in /proc/PID/fd stands for an open descriptor, whose file may hold others' output.
    if (folder.filename() == "fd" && folder.native().starts_with("/proc/")) {
      Destination open{.path = place, .is_stream = true};
      if (folder.native().starts_with(fs::canonical("/proc/self").native() + "/"))
        std::from_chars(name.data(), name.data() + name.size(), open.descriptor);
      return open;
    }
    const fs::file_status status = fs::symlink_status(place);
    if (fs::is_directory(status)) fail(EISDIR);
    if (!fs::is_symlink(status)) return {.path = place, .is_stream = fs::is_other(status)};
    place = folder / fs::read_symlink(place);
  }
  fail(ELOOP);
}

void without_write_signals(FunctionRef<void()> step) {
  const BlockedWriteSignals blocked;
  step();
}

FileWriter::FileWriter(const fs::path& path, int flags)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666)) {
  if (descriptor_ < 0) fail();
  if (descriptor_ <= STDERR_FILENO) ::close(std::exchange(descriptor_, duplicate(descriptor_)));
}

FileWriter::FileWriter(FileWriter&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      shares_standard_output_(other.shares_standard_output_) {}

FileWriter& FileWriter::operator=(FileWriter&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(shares_standard_output_, other.shares_standard_output_);
  return *this;
}

FileWriter::~FileWriter() {
  if (is_open()) ::close(descriptor_);
}

FileWriter FileWriter::to_stream(const Destination& destination, bool waits_for_reader) {
  FileWriter writer;
  if (destination.descriptor >= 0) {
    // A duplicate shares the position with the shell's descriptor. A second open() would not.
    writer.descriptor_ = duplicate(destination.descriptor);
    if ((fcntl(writer.descriptor_, F_GETFL) & O_ACCMODE) == O_RDONLY) fail(EBADF);
    writer.shares_standard_output_ = writer.is_at("/dev/stdout");
    return writer;
  }
  try {
    return {destination.path, O_APPEND | O_NONBLOCK};
  } catch (const std::system_error& error) {
    if (error.code().value() != ENXIO || !fs::is_fifo(destination.path)) throw;
  }
  if (!waits_for_reader) fail(EPIPE);
  warn(destination.path.string() + ": waiting for a program to read this pipe");
  return {destination.path, O_APPEND};
}

bool FileWriter::is_at(const fs::path& path) const {
  struct stat own{};
  struct stat named{};
  return fstat(descriptor_, &own) == 0 && stat(path.c_str(), &named) == 0 &&
         is_same_file(own, named);
}

bool FileWriter::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void FileWriter::copy_permissions(const fs::path& model) const {
  struct stat status{};
  if (stat(model.c_str(), &status) != 0) return;
  // Only root may change the owner, but any member of the group may still set the group.
  if (fchown(descriptor_, status.st_uid, status.st_gid) != 0)
    std::ignore = fchown(descriptor_, static_cast<uid_t>(-1), status.st_gid);
  // These fail on a file system that has no modes or ACLs, where there is nothing to keep.
  fchmod(descriptor_, status.st_mode & ALLPERMS);
  constexpr const char* acl_name = "system.posix_acl_access";
  std::array<char, 4096> acl{};
  if (const ssize_t size = getxattr(model.c_str(), acl_name, acl.data(), acl.size()); size > 0)
    fsetxattr(descriptor_, acl_name, acl.data(), size, 0);
}

void FileWriter::truncate() const {
  if (ftruncate(descriptor_, 0) != 0) fail();
}

void FileWriter::write(std::string_view text) const {
  if (text.empty()) return;
  const BlockedWriteSignals blocked;
  if (shares_standard_output_) std::fflush(stdout);
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = descriptor_, .events = POLLOUT, .revents = 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      fail();
    }
  }
}

void FileWriter::flush() const {
  // EINVAL means a pipe or a terminal, for which there is nothing to flush.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void FileWriter::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail();
}

}  // namespace bsp::detail
