#include <filesystem>
#include <utility>

#include <unistd.h>

#include <bsp/core/error.hpp>
#include <bsp/core/output_file.hpp>

#include "core/system.hpp"

namespace bsp {

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(path_) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
    open();
    return;
  }
  if (const auto resolved = fs::canonical(path_, ignored); !resolved.empty()) target_ = resolved;
  draft_ = target_ + ".part" + std::to_string(getpid());
  // A trial only: a job that is killed before it writes must leave no draft behind.
  open();
  discard();
}

OutputFile::~OutputFile() {
  discard();
}

void OutputFile::write(std::string_view text) {
  if (file_ == nullptr) open();
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void OutputFile::commit() {
  if (file_ == nullptr) open();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::open() {
  file_ = std::fopen((draft_.empty() ? target_ : draft_).c_str(), "we");
  if (file_ == nullptr) fail();
}

void OutputFile::discard() noexcept {
  if (file_ != nullptr) std::fclose(std::exchange(file_, nullptr));
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::fail() const {
  throw FileError(path_, "cannot write: " + detail::errno_text());
}

}  // namespace bsp
