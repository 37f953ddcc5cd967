#include "io/line_share.hpp"

#include <filesystem>
#include <numeric>
#include <vector>

#include <bsp/bsp.hpp>
#include <bsp/core/input_file.hpp>

#include "common/application.hpp"
#include "common/blocks.hpp"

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

bool SharedText::next_line(std::string_view& line) {
  if (!std::getline(file_, line_)) return false;
  line = bsp::trimmed(position_.offset_bytes == 0 ? bsp::without_byte_order_mark(line_) : line_);
  position_.offset_bytes = std::min(position_.offset_bytes + line_.size() + 1, size_bytes_);
  ++position_.lines_before;
  return true;
}

void SharedText::read_share(bsp::World& world, Position start,
                            bsp::FunctionRef<void(std::string_view)> parse) {
  // A line belongs to the rank in whose bytes it starts.
  const Blocks bytes(static_cast<std::int64_t>(size_bytes_ - start.offset_bytes), world.size());
  const std::uint64_t begin = start.offset_bytes + bytes.first(world.rank());
  const std::uint64_t end = start.offset_bytes + bytes.first(world.rank() + 1);
  const bool may_start_inside_line = begin > start.offset_bytes;
  position_.offset_bytes = may_start_inside_line ? begin - 1 : begin;
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(position_.offset_bytes));
  std::string_view line;
  if (may_start_inside_line) next_line(line);
  position_.lines_before = 0;

  std::string cause;
  try {
    while (position_.offset_bytes < end) {
      if (!next_line(line)) throw BadLine("reading failed before the end of the file");
      parse(line);
    }
  } catch (const BadLine& error) {
    cause = error.what();
  }
  const std::uint64_t number = start.lines_before +
                               offsets_of(world, position_.lines_before).before +
                               position_.lines_before;
  refuse_file_errors(world, [&] {
    if (!cause.empty()) throw bsp::FileError(path_, number, cause);
  });
}

Offsets offsets_of(bsp::World& world, std::uint64_t count) {
  std::vector<std::uint64_t> counts(world.size());
  counts[world.rank()] = count;
  bsp::all_reduce(world, counts, std::plus{}, "count");
  return {std::reduce(counts.begin(), counts.begin() + world.rank()),
          std::reduce(counts.begin(), counts.end())};
}

}  // namespace apps::io
