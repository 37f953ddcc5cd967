#include "bench/harness/messenger.hpp"

namespace apps::bench {

std::unique_ptr<Messenger> make_boost_messenger() {
  return nullptr;
}

}  // namespace apps::bench
