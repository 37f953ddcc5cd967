#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/checkpoint/checkpoint.hpp>

#include "bench/cases.hpp"
#include "common/hash.hpp"

// Saving a checkpoint, beside writing as many bytes to a plain file. Both go to the working folder.
// A save can be the faster, since it allocates the file first and starts the disk while it packs.
// Particles also have to be brought into the order of their ids.

namespace apps::bench {
namespace {

/// Names files in a folder of their own, which all ranks use and rank 0 removes.
class BenchFolder {
 public:
  explicit BenchFolder(bsp::World& world)
      : is_owner_(world.rank() == 0),
        path_(fmt::format("bsp-bench-{}", bsp::broadcast(world, getpid()))) {
    if (is_owner_) std::filesystem::create_directory(path_);
    world.sync();
  }
  BenchFolder(const BenchFolder&) = delete;
  BenchFolder& operator=(const BenchFolder&) = delete;
  ~BenchFolder() {
    std::error_code ignored;
    if (is_owner_) std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string file(const char* name) const { return path_ / name; }

 private:
  bool is_owner_;
  std::filesystem::path path_;
};

/// Each rank writes a range of a new file, with one call from where the bytes lie, and flushes it.
void write_plain_file(bsp::World& world, const std::string& path, std::span<const std::byte> bytes,
                      off_t offset) {
  if (world.rank() == 0) unlink(path.c_str());
  world.sync();
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  const bool is_written = file >= 0 &&
                          pwrite(file, bytes.data(), bytes.size(), offset) == std::ssize(bytes) &&
                          fsync(file) == 0;
  require_correct(is_written && close(file) == 0, "a plain file");
}

template <class State>
Comparison race_saves(bsp::World& world, const Plan& plan, State& state, std::size_t own_bytes) {
  const BenchFolder folder(world);
  bsp::Checkpoint checkpoint(world, folder.file("state.h5"));
  checkpoint.add("state", state);
  std::vector<std::uint64_t> words(own_bytes / sizeof(std::uint64_t));
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = splitmix64(i);
  const auto offset = static_cast<off_t>(bsp::exclusive_scan(world, own_bytes, 0, std::plus<>()));
  const auto write_plain = [&] {
    write_plain_file(world, folder.file("plain"), std::as_bytes(std::span(words)), offset);
  };
  const Comparison comparison = compare(
      plan.one_at_a_time(6), {repeating([&] { checkpoint.save(); }), repeating(write_plain)});
  require_correct(checkpoint.restore(), "a checkpoint");
  return comparison;
}

auto field_of(int side, bsp::PerAxis<int, 3> ranks) {
  return [=](bsp::World& world, const Plan& plan) {
    const bsp::Grid<3> grid(world, side, {.ranks = ranks});
    bsp::Field<double, 3> field(grid);
    for (std::uint64_t i = 0; double& value : field.values()) value = scrambled_fraction(i++);
    return race_saves(world, plan, field, grid.owned().size() * sizeof(double));
  };
}

/// The ids say nothing of where a particle is, as in a liquid after a long run.
Comparison mixed_particles(bsp::World& world, const Plan& plan) {
  using Vector = std::array<double, 3>;
  constexpr std::int64_t count = 2'000'000;
  bsp::Particles<3> particles(world, {});
  const bsp::Property<Vector> velocity(particles, "velocity");
  for (std::int64_t i = world.rank(); i < count; i += world.size()) {
    const std::int64_t id = i * 1'000'003 % count;
    const Vector position{scrambled_fraction(3 * id), scrambled_fraction((3 * id) + 1),
                          scrambled_fraction((3 * id) + 2)};
    velocity[particles.add(id, position)] = position;
  }
  particles.migrate();
  return race_saves(world, plan, particles,
                    particles.size() * (sizeof(std::int64_t) + (2 * sizeof(Vector))));
}

}  // namespace

std::vector<Case> checkpoint_cases() {
  if (bsp::features().find("HDF5") == std::string::npos) return {};
  const Goals goals{.node = 1.3, .two_hosts = 1.3};
  return {{"save 128^3 in slabs, 16 MiB", goals, field_of(128, {0, 1, 1})},
          {"save 320^3 in slabs, 250 MiB", goals, field_of(320, {0, 1, 1})},
          {"save 320^3, cut across rows", goals, field_of(320, {1, 1, 0})},
          {"save 2 million particles, 107 MiB", goals, mixed_particles}};
}

}  // namespace apps::bench
