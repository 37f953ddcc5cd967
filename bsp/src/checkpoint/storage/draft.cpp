#include "checkpoint/storage/draft.hpp"

#include <cerrno>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/files/file_writer.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t draft_digits = 16;

void remove_drafts(const std::filesystem::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.size() == prefix.size() + draft_digits &&
        name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos)
      std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace

Draft::Draft(std::filesystem::path target) : target_(std::move(target)) {
  const std::string prefix = target_.filename().string() + ".draft-";
  // Each draft has a name of its own, so that ranks of a killed job, or of a second one that was
  // given the same path, can never write into this one.
  std::random_device random;
  path_ = target_.parent_path() / fmt::format("{}{:08x}{:08x}", prefix, random(), random());
  try {
    // rename() would replace even a read-only file.
    if (std::filesystem::exists(target_)) FileWriter(target_, 0).close();
    remove_drafts(target_.parent_path(), prefix);
    FileWriter(path_, O_CREAT | O_EXCL).copy_permissions(target_);
  } catch (const std::system_error& error) {
    throw std::runtime_error("cannot write: " + error.code().message());
  }
}

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

void Draft::commit() {
  if (std::rename(path_.c_str(), target_.c_str()) != 0) {
    throw std::runtime_error(errno == ENOENT
                                 ? "the new file was removed meanwhile; does another job save here?"
                                 : "cannot be replaced: " + errno_text());
  }
  path_.clear();
  // Where a folder cannot be flushed, a power cut may bring back the old file, which is whole too.
  if (const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

}  // namespace bsp::detail
