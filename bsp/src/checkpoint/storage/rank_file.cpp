#include "checkpoint/storage/rank_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/files/file_writer.hpp"
#include "core/system.hpp"

namespace bsp::detail {

void RankFile::fail() {
  if (!complaint_.empty()) return;
  const std::string cause = errno_text();
  complaint_ = fmt::format("cannot {}: {}", mode_ == Mode::read ? "read" : "write", cause);
}

bool RankFile::open() {
  if (!complaint_.empty()) return false;
  if (descriptor_ >= 0) return true;
  descriptor_ = ::open(path_.c_str(), (mode_ == Mode::read ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
  if (descriptor_ < 0 && errno == ENOENT && (rank_ == 0 || is_in_process_)) {
    complaint_ = "was removed meanwhile, or its new version was; does another job save here?";
  } else if (descriptor_ < 0 && errno == ENOENT) {
    complaint_ = fmt::format("rank {} on {} does not see {}; all ranks need the same file system",
                             rank_, host_name(), path_);
  }
  if (descriptor_ < 0) fail();
  return descriptor_ >= 0;
}

bool RankFile::is_at_its_path() const {
  std::error_code ignored;
  return std::filesystem::equivalent(path_in_process(), path_, ignored);
}

std::string RankFile::path_in_process() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

void RankFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail();
}

void RankFile::read(std::uint64_t offset, MutableBytes bytes) {
  while (!bytes.empty() && open()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0) complaint_ = "is cut short";
    if (count < 0 && errno != EINTR) fail();
    if (count <= 0) continue;
    offset += count;
    bytes = bytes.subspan(count);
  }
  std::ranges::fill(bytes, std::byte{0});
}

void RankFile::write(std::uint64_t offset, Bytes bytes) {
  unstarted_bytes_ += bytes.size();
  without_write_signals([&] {
    while (!bytes.empty() && open()) {
      has_written_ = true;
      const ssize_t count =
          pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno != EINTR) fail();
      if (count <= 0) continue;
      offset += count;
      bytes = bytes.subspan(count);
    }
  });
  // The disk starts while the next pieces are packed. `flush` reports any failure.
  constexpr std::size_t least_bytes = std::size_t{1} << 20;
  if (unstarted_bytes_ < least_bytes || descriptor_ < 0) return;
  // The last page is left out, since the next piece would have to wait for it.
  const std::uint64_t end = offset - (offset % page_bytes());
  const std::uint64_t first = end - std::min(end, std::exchange(unstarted_bytes_, 0));
  sync_file_range(descriptor_, static_cast<off_t>(first), static_cast<off_t>(end - first),
                  SYNC_FILE_RANGE_WRITE);
}

void RankFile::resize(std::uint64_t size_bytes) {
  without_write_signals([&] {
    if (open() && ftruncate(descriptor_, static_cast<off_t>(size_bytes)) != 0) fail();
  });
}

void RankFile::reserve(std::uint64_t size_bytes) {
  struct statfs system{};
  if (!open() || fstatfs(descriptor_, &system) != 0) return;
  // These two then write faster. A parallel file system might fill all of it with zeros first.
  if (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC)
    std::ignore = fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size_bytes));
}

void RankFile::flush() {
  // In one process, rank 0's call covers what all have written.
  if (has_written_ && (rank_ == 0 || !is_in_process_) && open() && fsync(descriptor_) != 0) fail();
  close();
}

}  // namespace bsp::detail
