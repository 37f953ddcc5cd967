#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <bsp/core/output_file.hpp>
#include <bsp/runtime/world.hpp>

namespace apps::io {

/// A file that all ranks fill and rank 0 writes. All calls are collective, and throw Refusal.
class SharedOutput {
 public:
  /// Checks at once that `path` can be written, and is none of the run's `inputs`. With an empty
  /// path nothing is written.
  SharedOutput(bsp::World& world, const std::string& path, const std::vector<std::string>& inputs);

  [[nodiscard]] bool is_wanted() const { return is_wanted_; }

  /// Writes every rank's `text`, in order of rank, and completes the file. Rank 0 holds one other
  /// rank's text at a time.
  void write(const std::string& text);

 private:
  bsp::World& world_;
  bool is_wanted_;
  std::unique_ptr<bsp::OutputFile> file_;
};

/// Writes a vector of `size` elements as a Matrix Market array. The ranks hold consecutive parts of
/// it, in order of rank.
void write_vector(bsp::World& world, SharedOutput& output, std::int64_t size,
                  std::span<const double> part);

}  // namespace apps::io
