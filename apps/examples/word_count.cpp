#include <fstream>
#include <map>
#include <string>

#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([&](bsp::World& world) {
    if (argc < 2) world.abort("give the files whose words to count");
    std::map<std::string, long> counts;
    for (int i = 1 + world.rank(); i < argc; i += world.size()) {
      std::ifstream file(argv[i]);
      if (!file) world.abort(std::string("cannot read ") + argv[i]);
      for (std::string word; file >> word;) ++counts[word];
    }

    // All counts of one word meet on one rank.
    bsp::Queue<std::pair<std::string, long>> queue(world);
    for (const auto& [word, count] : counts) {
      queue.send(static_cast<int>(std::hash<std::string>{}(word) % world.size()), {word, count});
    }
    world.sync("shuffle");

    counts.clear();
    for (const auto& [word, count] : queue.receive()) counts[word] += count;
    for (const auto& [word, count] : counts) world.log(word, ' ', count);
  });
}
