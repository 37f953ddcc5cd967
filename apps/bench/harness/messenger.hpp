#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <mpi.h>

namespace apps::bench {

/// A message to send to `rank`.
struct SendBuffer {
  int rank;
  std::span<const std::byte> bytes;
};

/// A buffer for a message from `rank`.
struct Room {
  int rank;
  std::span<std::byte> bytes;
};

/// The baseline: two-sided messages as an expert writes them when the pattern is not known in
/// advance. The counts are exchanged first and then the payload, with no allocation. All calls are
/// collective.
class Messenger {
 public:
  explicit Messenger(int rank_count) : sent_bytes_(rank_count), received_bytes_(rank_count) {}
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;
  virtual ~Messenger() = default;

  virtual void barrier() = 0;
  [[nodiscard]] virtual double sum(double term) = 0;
  /// Transfers the payload alone, for when both sides know its length.
  virtual void transfer(std::span<const SendBuffer> parcels, std::span<const Room> rooms) = 0;

  /// Exchanges the counts and then the payload. `place(source, size_bytes)` returns the buffer for
  /// each incoming message. Returns the messages that were received.
  template <class Place>
  std::span<const Room> exchange(std::span<const SendBuffer> parcels, Place place) {
    for (const auto& [rank, bytes] : parcels) sent_bytes_[rank] = static_cast<int>(bytes.size());
    exchange_counts(sent_bytes_.data(), received_bytes_.data());
    for (const SendBuffer& parcel : parcels) sent_bytes_[parcel.rank] = 0;
    rooms_.clear();
    for (int source = 0; source < std::ssize(received_bytes_); ++source) {
      const auto size_bytes = static_cast<std::size_t>(received_bytes_[source]);
      if (size_bytes > 0) rooms_.push_back({source, {place(source, size_bytes), size_bytes}});
    }
    transfer(parcels, rooms_);
    return rooms_;
  }

  /// An `exchange` that sends one message and receives one, into `room`.
  Room shift(const SendBuffer& parcel, std::span<std::byte> room) {
    return exchange({&parcel, 1}, [&](int, std::size_t) { return room.data(); })[0];
  }

 protected:
  /// Posts short receives before the sends, so that the messages are not unexpected. Long receives
  /// come after the sends, because posting one may do the whole copy at once, while the partner
  /// waits for this rank's send.
  template <class Send, class Receive>
  static void in_best_order(std::span<const SendBuffer> parcels, std::span<const Room> rooms,
                            Send send, Receive receive) {
    const bool is_long = !rooms.empty() && rooms[0].bytes.size() > 4096;
    if (!is_long) std::ranges::for_each(rooms, receive);
    std::ranges::for_each(parcels, send);
    if (is_long) std::ranges::for_each(rooms, receive);
  }

 private:
  virtual void exchange_counts(const int* sent, int* received) = 0;

  std::vector<int> sent_bytes_;
  std::vector<int> received_bytes_;
  std::vector<Room> rooms_;
};

/// Final, so that the baseline pays for no virtual call.
class MpiMessenger final : public Messenger {
 public:
  explicit MpiMessenger(int rank_count)
      : Messenger(rank_count), requests_(std::size_t{2} * rank_count) {}

  void barrier() override;
  [[nodiscard]] double sum(double term) override;
  void transfer(std::span<const SendBuffer> parcels, std::span<const Room> rooms) override;

 private:
  void exchange_counts(const int* sent, int* received) override;

  std::vector<MPI_Request> requests_;
};

/// The same steps in Boost.MPI's calls, with no serialization. Null in a build without it.
[[nodiscard]] std::unique_ptr<Messenger> make_boost_messenger();

}  // namespace apps::bench
