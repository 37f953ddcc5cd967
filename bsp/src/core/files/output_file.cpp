#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/ledger_detection.hpp>
#include <bsp/core/output_file.hpp>

#include "core/files/file_writer.hpp"
#include "core/system.hpp"

namespace bsp {

namespace fs = std::filesystem;
using detail::Destination;
using detail::FileWriter;

class OutputFile::State {
 public:
  State(std::string path, Content content) : path_(std::move(path)), content_(content) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { discard_draft(); }

  void prepare(const std::vector<std::string>& inputs) {
    with_file_errors([&] {
      destination_ = Destination::of(path_);
      refuse_inputs(inputs);
      refuse_other_content();
      if (destination_.is_stream) {
        writer_ = FileWriter::to_stream(destination_, true);
        is_standard_output_ = writer_.is_at("/dev/stdout");
      } else {
        try_replacing();
      }
    });
  }

  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }

  void write(std::string_view text) {
    constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
    if (buffer_.size() + text.size() <= buffer_bytes) {
      buffer_ += text;
      return;
    }
    with_file_errors([&] {
      write_buffer();
      writer_.write(text);
    });
  }

  void commit() {
    with_file_errors([&] {
      write_buffer();
      writer_.flush();
      writer_.close();
    });
    is_over_ = true;
    if (destination_.is_stream) return;
    // A ledger may have been created at the destination since `prepare` checked it.
    refuse_other_content();
    const std::string draft = std::exchange(draft_, "");
    if (std::rename(draft.c_str(), destination_.path.c_str()) != 0) {
      throw FileError(path_, fmt::format("cannot be replaced: {}; the output is in {}",
                                         detail::errno_text(), draft));
    }
  }

 private:
  /// Runs `step`, and turns a std::system_error into a FileError that names the file.
  void with_file_errors(FunctionRef<void()> step) {
    // A caller that goes on after a failure must not be able to commit what is left.
    if (is_over_) throw FileError(path_, "cannot write: the output has failed, or was committed");
    try {
      step();
    } catch (const std::system_error& error) {
      is_over_ = true;
      discard_draft();
      throw FileError(path_, "cannot write: " + error.code().message());
    }
  }

  void refuse_inputs(const std::vector<std::string>& inputs) const {
    std::error_code ignored;
    if (!fs::is_regular_file(path_, ignored)) return;
    for (const std::string& input : inputs) {
      if (fs::equivalent(input, path_, ignored))
        throw OverwriteError(path_, "the output would replace the input " + input);
    }
  }

  void refuse_other_content() const {
    if (content_ == Content::other && holds_ledger(destination_.path))
      throw OverwriteError(path_, "the output would replace the ledger that is there");
    if (content_ == Content::ledger && !destination_.is_stream &&
        holds_other_than_ledger(destination_.path))
      throw OverwriteError(path_, "a ledger would replace this file, which is no ledger");
  }

  /// Checks that the destination can be replaced, by creating the temporary file (the draft) and
  /// removing it again. A job that is killed before it writes then leaves no draft behind.
  void try_replacing() {
    const bool exists = fs::exists(destination_.path);
    // rename() would replace even a read-only file.
    if (exists) FileWriter(destination_.path, 0).close();
    try {
      open_draft();
    } catch (const std::system_error& error) {
      if (!exists) throw;
      throw FileError(path_, "cannot write the new file beside it, to replace it once whole: " +
                                 error.code().message());
    }
    discard_draft();
  }

  void open_draft() {
    constexpr std::size_t longest_name = 200;
    const fs::path stem = destination_.path.parent_path() /
                          destination_.path.filename().string().substr(0, longest_name);
    for (long number = getpid(); !writer_.is_open(); ++number) {
      const std::string name = fmt::format("{}.part{}", stem.string(), number);
      try {
        writer_ = FileWriter(name, O_CREAT | O_EXCL);
        draft_ = name;
      } catch (const std::system_error& error) {
        if (error.code().value() != EEXIST) throw;
      }
    }
    writer_.copy_permissions(destination_.path);
  }

  void discard_draft() noexcept {
    writer_ = FileWriter();
    if (!draft_.empty()) unlink(draft_.c_str());
    draft_.clear();
  }

  void write_buffer() {
    if (!writer_.is_open()) open_draft();
    writer_.write(buffer_);
    buffer_.clear();
  }

  std::string path_;
  Content content_;
  Destination destination_;
  FileWriter writer_;
  std::string draft_;
  std::string buffer_;
  bool is_standard_output_ = false;
  bool is_over_ = false;
};

OutputFile::OutputFile(std::string path, const std::vector<std::string>& inputs, Content content)
    : state_(std::make_unique<State>(std::move(path), content)) {
  state_->prepare(inputs);
}

OutputFile::~OutputFile() = default;

bool OutputFile::is_standard_output() const {
  return state_->is_standard_output();
}

void OutputFile::write(std::string_view text) {
  state_->write(text);
}

void OutputFile::commit() {
  state_->commit();
}

}  // namespace bsp
