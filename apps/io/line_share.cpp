#include "io/line_share.hpp"

#include <filesystem>

#include <bsp/bsp.hpp>
#include <bsp/core/input_file.hpp>

#include "common/application.hpp"

namespace apps::io {

SharedText::SharedText(const std::string& path) : path_(path) {
  std::error_code error;
  if (std::filesystem::is_other(path, error)) {
    throw bsp::FileError(
        path, "is a pipe or a device; each rank reads its own part, so save it to a file");
  }
  file_ = bsp::open_text_file(path);
  size_bytes_ = std::filesystem::file_size(path, error);
  if (error) throw bsp::FileError(path, "cannot read: " + error.message());
}

bool SharedText::refill() {
  constexpr std::size_t least_bytes = std::size_t{64} << 10;
  const std::size_t kept = unread_.size();
  if (kept > longest_line_bytes) {
    ++position_.lines_before;
    throw BadLine("the line is longer than 64 MiB; is this a text file?");
  }
  buffer_.erase(0, buffer_.size() - kept);
  buffer_.resize(kept + std::max(kept, least_bytes));
  file_.read(&buffer_[kept], static_cast<std::streamsize>(buffer_.size() - kept));
  buffer_.resize(kept + file_.gcount());
  unread_ = buffer_;
  return buffer_.size() > kept;
}

bool SharedText::next_line(std::string_view& line) {
  const auto find_end = [&] {
    return static_cast<std::size_t>(
        std::ranges::find_if(unread_, [](char c) { return c == '\n' || c == '\r'; }) -
        unread_.begin());
  };
  // One more character is needed after the line's end, to distinguish CRLF from CR.
  std::size_t end = find_end();
  while (end + 1 >= unread_.size() && refill()) end = find_end();
  if (unread_.empty()) return false;

  line = unread_.substr(0, end);
  if (position_.offset_bytes == 0) line = bsp::without_byte_order_mark(line);
  const std::size_t taken =
      std::min(end + (unread_.substr(end).starts_with("\r\n") ? 2 : 1), unread_.size());
  unread_.remove_prefix(taken);
  position_.offset_bytes += taken;
  ++position_.lines_before;
  return true;
}

void SharedText::read_share(bsp::World& world, Position start,
                            bsp::FunctionRef<void(std::string_view)> parse) {
  // A line belongs to the rank whose range of bytes contains its first byte.
  const auto bytes = bsp::Distribution::block(size_bytes_ - start.offset_bytes, world.size());
  const std::uint64_t begin = start.offset_bytes + bytes.first(world.rank());
  const std::uint64_t end = start.offset_bytes + bytes.first(world.rank() + 1);
  const bool may_start_inside_line = begin > start.offset_bytes;
  position_.offset_bytes = may_start_inside_line ? begin - 1 : begin;
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(position_.offset_bytes));
  unread_ = {};

  std::string cause;
  try {
    std::string_view line;
    if (may_start_inside_line) next_line(line);
    position_.lines_before = 0;
    while (position_.offset_bytes < end) {
      if (!next_line(line)) throw BadLine("reading failed before the end of the file");
      parse(line);
    }
  } catch (const BadLine& error) {
    cause = error.what();
  }
  const std::uint64_t number =
      start.lines_before +
      bsp::inclusive_scan(world, position_.lines_before, std::plus{}, "count lines");
  refuse_file_errors(world, [&] {
    if (!cause.empty()) throw bsp::FileError(path_, number, cause);
  });
}

std::unique_ptr<SharedText> open_shared_text(bsp::World& world, const std::string& path,
                                             bsp::FunctionRef<void(SharedText&)> read_header) {
  std::unique_ptr<SharedText> text;
  refuse_file_errors(world, [&] {
    text = std::make_unique<SharedText>(path);
    try {
      read_header(*text);
    } catch (const BadLine& error) {
      throw bsp::FileError(path, std::max<std::uint64_t>(text->position().lines_before, 1),
                           error.what());
    }
  });
  return text;
}

}  // namespace apps::io
