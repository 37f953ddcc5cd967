#include <string>
#include <vector>

#include <bsp/bsp.hpp>

// Collectives whose values shrink from call to call, as the panels of a factorisation do.
// Usage: panel-job WORDS_OF_THE_FIRST [equal]

int main(int argc, char** argv) {
  bsp::Environment environment(argc, argv);
  const int first_words = std::stoi(argv[1]);
  const bool are_equal = argc > 2;
  environment.spawn([&](bsp::World& world) {
    constexpr int panels = 40;
    for (int panel = 0; panel < panels; ++panel) {
      std::vector<double> values(first_words / panels * (are_equal ? panels : panels - panel));
      bsp::broadcast(world, values, 0, "broadcast");
      bsp::all_reduce(world, values, std::plus{}, "all_reduce");
      bsp::inclusive_scan(world, values, std::plus{}, "scan");
    }
  });
}
