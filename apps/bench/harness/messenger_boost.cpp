#include <boost/mpi/collectives/all_reduce.hpp>
#include <boost/mpi/collectives/all_to_all.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/nonblocking.hpp>

#include "bench/harness/messenger.hpp"

namespace apps::bench {
namespace {

class BoostMessenger final : public Messenger {
 public:
  explicit BoostMessenger(const boost::mpi::communicator& world)
      : Messenger(world.size()), world_(world) {}

  void barrier() override { world_.barrier(); }

  [[nodiscard]] double sum(double term) override {
    // Boost.MPI maps std::plus<double> to MPI_SUM, but not std::plus<>.
    using Plus = std::plus<double>;  // NOLINT(modernize-use-transparent-functors)
    return boost::mpi::all_reduce(world_, term, Plus());
  }

  void transfer(std::span<const SendBuffer> parcels, std::span<const Room> rooms) override {
    requests_.clear();
    in_best_order(
        parcels, rooms,
        [&](const SendBuffer& parcel) {
          requests_.push_back(world_.isend(parcel.rank, 0,
                                           reinterpret_cast<const char*>(parcel.bytes.data()),
                                           static_cast<int>(parcel.bytes.size())));
        },
        [&](const Room& room) {
          requests_.push_back(world_.irecv(room.rank, 0, reinterpret_cast<char*>(room.bytes.data()),
                                           static_cast<int>(room.bytes.size())));
        });
    boost::mpi::wait_all(requests_.begin(), requests_.end());
  }

 private:
  void exchange_counts(const int* sent, int* received) override {
    boost::mpi::all_to_all(world_, sent, received);
  }

  boost::mpi::communicator world_;
  std::vector<boost::mpi::request> requests_;
};

}  // namespace

std::unique_ptr<Messenger> make_boost_messenger() {
  return std::make_unique<BoostMessenger>(boost::mpi::communicator());
}

}  // namespace apps::bench
