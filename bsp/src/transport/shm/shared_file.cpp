#include "transport/shm/shared_file.hpp"

#include <cerrno>
#include <string>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/clock.hpp"

namespace bsp::detail {
namespace {

constexpr const char* folder = "/dev/shm";

std::string path_of(const SharedFile::Address& address) {
  return address.name_stamp == 0
             ? fmt::format("/proc/{}/fd/{}", address.process, address.descriptor)
             : fmt::format("{}/bsp-{}-{:x}", folder, address.process, address.name_stamp);
}

std::optional<Mapping> map_extent(int descriptor, Extent extent, SharedFile::Access access) {
  const int protection = access == SharedFile::Access::write ? PROT_READ | PROT_WRITE : PROT_READ;
  void* data = mmap(nullptr, extent.size_bytes, protection, MAP_SHARED, descriptor,
                    static_cast<off_t>(extent.offset));
  if (data == MAP_FAILED) return std::nullopt;
  return Mapping(static_cast<std::byte*>(data), extent.size_bytes);
}

}  // namespace

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_bytes_);
}

void Mapping::truncate(std::size_t kept_bytes) noexcept {
  if (kept_bytes < size_bytes_ && munmap(data_ + kept_bytes, size_bytes_ - kept_bytes) == 0)
    size_bytes_ = kept_bytes;
}

bool Mapping::extend(std::size_t size_bytes) noexcept {
  void* data = mremap(data_, size_bytes_, size_bytes, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) return false;
  data_ = static_cast<std::byte*>(data);
  size_bytes_ = size_bytes;
  return true;
}

std::optional<SharedFile> SharedFile::create(OpenMethod reach) {
  Address address{.process = getpid(), .name_stamp = reach == OpenMethod::by_name ? now() : 0};
  address.descriptor =
      reach == OpenMethod::by_name
          ? open(path_of(address).c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600)
          : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (address.descriptor < 0) return std::nullopt;
  SharedFile file;
  file.address_ = address;
  struct stat status{};
  if (fstat(address.descriptor, &status) != 0) return std::nullopt;
  file.address_.device = status.st_dev;
  file.address_.inode = status.st_ino;
  return file;
}

std::optional<Mapping> SharedFile::map(const Address& address, Extent extent, Access access) {
  // In another PID namespace the same path may lead to a different file, so its identity is
  // checked.
  const std::string path = path_of(address);
  struct stat status{};
  errno = ENOENT;
  if (address.process == 0 || stat(path.c_str(), &status) != 0 || status.st_dev != address.device ||
      status.st_ino != address.inode) {
    return std::nullopt;
  }
  const int descriptor =
      open(path.c_str(), (access == Access::write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  auto mapping = map_extent(descriptor, extent, access);
  close(descriptor);
  return mapping;
}

SharedFile::~SharedFile() {
  unlink();
  if (address_.process != 0) close(address_.descriptor);
}

std::optional<Mapping> SharedFile::map(Extent extent) const {
  return map_extent(address_.descriptor, extent, Access::write);
}

bool SharedFile::reserve(Extent extent) const {
  // Exceeding `ulimit -f` would raise SIGXFSZ.
  rlimit longest{};
  const auto refuse = [](int cause) {
    errno = cause;
    return false;
  };
  if (getrlimit(RLIMIT_FSIZE, &longest) != 0 ||
      extent.offset + extent.size_bytes > longest.rlim_cur)
    return refuse(EFBIG);
  if (!has_room_for(extent.size_bytes)) return refuse(ENOSPC);
  int result = EINTR;
  while (result == EINTR) {
    result = posix_fallocate(address_.descriptor, static_cast<off_t>(extent.offset),
                             static_cast<off_t>(extent.size_bytes));
  }
  if (result != 0) return refuse(result);
  // Other ranks may have reserved the same free space concurrently, so it is checked again.
  if (has_room_for(0)) return true;
  release(extent);
  return refuse(ENOSPC);
}

bool SharedFile::has_room_for(std::uint64_t size_bytes) const {
  // A quarter of the file system is left free. MPI's own segments are sparse and unreserved, so MPI
  // would get SIGBUS if bsp took the last pages.
  struct statvfs space{};
  const bool is_limited = fstatvfs(address_.descriptor, &space) == 0 && space.f_blocks != 0;
  return !is_limited ||
         space.f_bavail * space.f_frsize >= size_bytes + (space.f_blocks / 4 * space.f_frsize);
}

void SharedFile::release(Extent extent) const noexcept {
  fallocate(address_.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size_bytes));
}

void SharedFile::unlink() noexcept {
  if (address_.name_stamp != 0) ::unlink(path_of(address_).c_str());
  address_.name_stamp = 0;
}

}  // namespace bsp::detail
