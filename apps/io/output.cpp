#include "io/output.hpp"

#include <fmt/format.h>

#include <bsp/bsp.hpp>

#include "common/application.hpp"

namespace apps::io {

SharedOutput::SharedOutput(bsp::World& world, const std::string& path,
                           const std::vector<std::string>& inputs)
    : world_(world), is_wanted_(!path.empty()) {
  if (!is_wanted_) return;
  refuse_file_errors(world, [&] {
    if (world.rank() == 0) file_ = std::make_unique<bsp::OutputFile>(path, inputs);
  });
}

void SharedOutput::write(const std::string& text) {
  const auto phase = world_.phase("write");
  bsp::Queue<char> queue(world_);
  for (int rank = 0; rank < world_.size(); ++rank) {
    if (rank == world_.rank()) queue.send(0, text);
    world_.sync("gather");
    refuse_file_errors(world_, [&] {
      if (!file_) return;
      const std::span<const char> part = queue.receive();
      file_->write({part.data(), part.size()});
      if (rank == world_.size() - 1) file_->commit();
    });
  }
}

void write_vector(bsp::World& world, SharedOutput& output, std::int64_t size,
                  std::span<const double> part) {
  std::string text;
  if (world.rank() == 0)
    text = fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", size);
  for (const double value : part) fmt::format_to(std::back_inserter(text), "{}\n", value);
  output.write(text);
}

}  // namespace apps::io
