#include "trace/recorder/trace_file.hpp"

#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/system.hpp"

namespace bsp::detail::trace {

TraceFile::TraceFile(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), path_);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw std::system_error(EBUSY, std::generic_category(), path_ + " belongs to another job");
  }
  if (ftruncate(descriptor_, 0) != 0)
    throw std::system_error(errno, std::generic_category(), path_);
  header_ = new (map_more(Header::events_offset)) Header;
}

TraceFile::~TraceFile() {
  if (window_ != nullptr) munmap(window_, window_bytes);
  munmap(header_, Header::events_offset);
  close(descriptor_);
}

void* TraceFile::map_more(std::size_t bytes) {
  const auto offset = static_cast<off_t>(file_bytes_);
  // Passing the limit would raise SIGXFSZ, and a store to a page without disk space SIGBUS.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const int error = file_bytes_ + bytes > limit.rlim_cur
                        ? EFBIG
                        : posix_fallocate(descriptor_, offset, static_cast<off_t>(bytes));
  if (error != 0) throw std::system_error(error, std::generic_category(), path_);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, offset);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path_);
#ifdef MADV_POPULATE_WRITE
  // Faults one by one would take longer, and count as the program's compute.
  madvise(memory, bytes, MADV_POPULATE_WRITE);
#endif
  file_bytes_ += bytes;
  return memory;
}

void TraceFile::append_across_windows(Bytes events) {
  if (has_failed_) return;
  try {
    for (Bytes rest = events; !rest.empty();) {
      if (room_ == 0) {
        if (window_ != nullptr) munmap(std::exchange(window_, nullptr), window_bytes);
        window_ = static_cast<std::byte*>(map_more(window_bytes));
        room_ = window_bytes;
      }
      const std::size_t part = std::min(room_, rest.size());
      copy(rest.first(part));
      rest = rest.subspan(part);
    }
    header_->length += events.size();
  } catch (const std::system_error& error) {
    has_failed_ = true;
    warn(std::string(error.what()) + "; the program goes on, and its ledger ends here");
  }
}

}  // namespace bsp::detail::trace
