#include "cost/ledger_file.hpp"

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bsp/core/error.hpp>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

std::string numbered(std::filesystem::path path, int number) {
  if (number == 1) return path;
  return path.replace_extension("." + std::to_string(number) + path.extension().string());
}

/// The ledgers that this process has written. Some file systems have no locks, and descriptors are
/// few, so the names are remembered too.
struct Written {
  static constexpr int most_kept_open = 32;

  std::mutex mutex;
  std::map<std::string, int> last_numbers;
  int kept_open_count = 0;
};

Written& written() {
  // Never destroyed, since a static Environment may outlive it.
  static auto* const all = new Written;
  return *all;
}

}  // namespace

LedgerFile::LedgerFile(const std::string& path) {
  std::error_code ignored;
  wanted_path_ = std::filesystem::absolute(path, ignored).lexically_normal();
  if (std::filesystem::is_regular_file(path, ignored)) {
    const std::scoped_lock lock(written().mutex);
    number_ = written().last_numbers[wanted_path_] + 1;
  }
  for (;; ++number_) {
    path_ = numbered(path, number_);
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw FileError(path_, "cannot write the ledger: " + errno_text());
    struct stat status{};
    is_regular_ = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
    // Any other error means a file system without locks, as some parallel ones are.
    if (!is_regular_ || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    close(descriptor_);
  }
}

LedgerFile::~LedgerFile() {
  if (is_started_ && is_regular_) {
    const std::scoped_lock lock(written().mutex);
    int& last_number = written().last_numbers[wanted_path_];
    last_number = std::max(last_number, number_);
    if (written().kept_open_count++ < Written::most_kept_open) return;
  }
  close(descriptor_);
}

void LedgerFile::write(Bytes lines, std::uint64_t superstep_count) {
  supersteps_ += superstep_count;
  if (has_failed_) return;
  has_failed_ = !is_started_ && is_regular_ && ftruncate(descriptor_, 0) != 0;
  is_started_ = true;
  while (!lines.empty() && !has_failed_) {
    const ssize_t count = ::write(descriptor_, lines.data(), lines.size());
    if (count >= 0) lines = lines.subspan(count);
    has_failed_ = count < 0 && errno != EINTR;
  }
  if (has_failed_) warn(path_ + ": the ledger ends here, and the run goes on: " + errno_text());
}

}  // namespace bsp::detail
