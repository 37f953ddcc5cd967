#include "transport/shared_segment.hpp"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/clock.hpp"

namespace bsp::detail {

std::optional<SharedSegment> SharedSegment::create(std::size_t size_bytes) {
  Name name{};
  fmt::format_to_n(name.data(), name.size() - 1, "/bsp-{}-{:x}", getpid(), now());
  SharedSegment segment;
  segment.descriptor_ = shm_open(name.data(), O_CREAT | O_EXCL | O_RDWR, 0600);
  if (segment.descriptor_ < 0) return std::nullopt;
  segment.name_ = name;
  if (ftruncate(segment.descriptor_, static_cast<off_t>(size_bytes)) != 0 ||
      !segment.map(segment.descriptor_, size_bytes, PROT_READ | PROT_WRITE)) {
    return std::nullopt;
  }
  return segment;
}

std::optional<SharedSegment> SharedSegment::open(const Name& name, std::size_t size_bytes) {
  const int descriptor = shm_open(name.data(), O_RDONLY, 0);
  if (descriptor < 0) return std::nullopt;
  SharedSegment segment;
  const bool mapped = segment.map(descriptor, size_bytes, PROT_READ);
  close(descriptor);
  if (!mapped) return std::nullopt;
  return segment;
}

SharedSegment::SharedSegment(SharedSegment&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)),
      size_bytes_(other.size_bytes_),
      descriptor_(std::exchange(other.descriptor_, -1)),
      name_(std::exchange(other.name_, {})) {}

SharedSegment::~SharedSegment() {
  unlink();
  if (data_ != nullptr) munmap(data_, size_bytes_);
  if (descriptor_ >= 0) close(descriptor_);
}

bool SharedSegment::reserve(std::size_t offset, std::size_t size_bytes) const {
  // MPI's own segments are sparse and unreserved, so taking the last pages would kill it instead.
  struct statvfs space{};
  const bool is_limited = fstatvfs(descriptor_, &space) == 0 && space.f_blocks != 0;
  if (is_limited &&
      space.f_bavail * space.f_frsize < size_bytes + (space.f_blocks / 4 * space.f_frsize)) {
    return false;
  }
  int result = EINTR;
  while (result == EINTR) {
    result =
        posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size_bytes));
  }
  return result == 0;
}

void SharedSegment::unlink() noexcept {
  if (name_[0] != '\0') shm_unlink(name_.data());
  name_ = {};
}

bool SharedSegment::map(int descriptor, std::size_t size_bytes, int protection) {
  void* address = mmap(nullptr, size_bytes, protection, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) return false;
  data_ = static_cast<std::byte*>(address);
  size_bytes_ = size_bytes;
  return true;
}

}  // namespace bsp::detail
