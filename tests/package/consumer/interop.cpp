#include <bsp/interop/eigen.hpp>
#include <bsp/interop/serialization.hpp>

struct Name {
  std::string text;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & text;
  }
};

int main(int argc, char** argv) {
  bsp::Environment(argc, argv).spawn([](bsp::World& world) {
    const auto names = bsp::all_gather(world, Name{world.rank() == 0 ? "one" : "two"});
    const double sum = bsp::all_reduce(world, Eigen::Vector2d::Ones(), std::plus{}).sum();
    world.log_once(names.front().text, ' ', names.back().text, ' ', sum);
  });
}
