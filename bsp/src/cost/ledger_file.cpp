#include "cost/ledger_file.hpp"

#include <cerrno>
#include <filesystem>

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

}  // namespace

LedgerFile::LedgerFile(const std::string& path) {
  for (int number = 1;; ++number) {
    path_ = numbered(path, number);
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
  close(descriptor_);
}

void LedgerFile::write(Bytes lines, std::uint64_t superstep_count) {
  supersteps_ += superstep_count;
  if (has_failed_) return;
  has_failed_ = !is_started_ && is_regular_ && ftruncate(descriptor_, 0) != 0;
  is_started_ = true;
  while (!lines.empty() && !has_failed_) {
    const ssize_t written = ::write(descriptor_, lines.data(), lines.size());
    if (written >= 0) lines = lines.subspan(written);
    has_failed_ = written < 0 && errno != EINTR;
  }
  if (has_failed_) warn(path_ + ": the ledger ends here, and the run goes on: " + errno_text());
}

}  // namespace bsp::detail
