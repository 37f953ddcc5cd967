#include "transport/shm/shm_exchange.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include <gtest/gtest.h>

// The shared-memory protocol between threads, where ThreadSanitizer can see all of it.
namespace {

using namespace bsp::detail;
using Message = std::vector<std::byte>;

constexpr int p = 3;
constexpr int everyone = p;

/// Stands in for MPI. Its lock orders the threads, so it is to be needed seldom.
struct Mail {
  std::mutex mutex;
  std::map<std::tuple<int, int, bool>, std::deque<Message>> waiting;
};

class ThreadHost final : public ShmExchange::Host {
 public:
  ThreadHost(Mail& mail, int rank, std::byte* region, const std::vector<ShmExchange::Bodies>& whole)
      : mail_(mail), rank_(rank), region_(region), whole_(whole) {}

  bool reserve(Extent /*extent*/) override { return true; }
  void release(Extent extent) override {
    std::memset(region_ + extent.offset, 0, extent.size_bytes);
  }
  MutableBytes map_body(int writer, std::uint32_t turn, std::size_t size_bytes) override {
    return whole_[writer][turn].first(size_bytes);
  }
  void discard_overflow(std::size_t /*size_bytes*/, int /*writer*/, bool /*is_share*/) override {
    ADD_FAILURE() << "there is memory for all messages";
  }
  void progress() override {}

  void send_overflow(int reader, std::span<const Segment> segments) override {
    const Bytes bytes = segments[0].bytes;
    const std::scoped_lock lock(mail_.mutex);
    for (int rank = 0; rank < p; ++rank) {
      if (reader == rank || reader == everyone)
        mail_.waiting[{rank_, rank, reader == everyone}].emplace_back(bytes.begin(), bytes.end());
    }
  }

  void receive_overflow(MutableBytes room, int writer, bool is_share) override {
    const std::scoped_lock lock(mail_.mutex);
    auto& queue = mail_.waiting[{writer, rank_, is_share}];
    ASSERT_FALSE(queue.empty());
    copy_bytes(room.data(), queue.front());
    queue.pop_front();
  }

 private:
  Mail& mail_;
  int rank_;
  std::byte* region_;
  const std::vector<ShmExchange::Bodies>& whole_;
};

Message message_of(int step, int writer, int reader) {
  std::minstd_rand random((((step * p) + writer) * (p + 1)) + reader + 1);
  random.discard(2);
  constexpr std::array<std::size_t, 8> longest{1, 1, 1, 9, 41, 41, 300, 5000};
  const std::size_t size = random() % (step % 1000 == 500 ? 900'000 : longest.at(random() % 8));
  return Message(writer == reader ? 0 : size, static_cast<std::byte>(random()));
}

void post_step(ShmExchange& exchange, int step, int rank) {
  std::array<Message, p> messages;
  std::vector<Segment> segments;
  for (int reader = 0; reader < p; ++reader) {
    messages[reader] = message_of(step, rank, reader);
    if (!messages[reader].empty()) segments.push_back({reader, messages[reader]});
  }
  const Message share = message_of(step, rank, everyone);
  if (segments.size() == 1 && share.empty()) {
    const Bytes bytes = segments[0].bytes;
    if (std::byte* room = exchange.next_send_buffer(1, bytes.size()))
      segments[0].bytes = {room, copy_bytes(room, bytes)};
  }
  exchange.post({.control = {.order = static_cast<std::uint32_t>(step + rank)},
                 .segments = segments,
                 .share = share});
}

bool has_all_of_step(const Inbound& inbound, int step, int rank) {
  std::array<Message, p> messages;
  std::array<Message, p> shares;
  for (const auto& [writer, bytes] : inbound.messages)
    messages[writer].assign(bytes.begin(), bytes.end());
  for (const auto& [writer, count, bytes] : inbound.shares)
    shares[writer].assign(bytes.begin(), bytes.end());
  bool is_right = std::cmp_equal(inbound.control.order, step + p - 1);
  for (int writer = 0; writer < p; ++writer) {
    is_right = is_right && messages[writer] == message_of(step, writer, rank) &&
               shares[writer] == message_of(step, writer, everyone);
  }
  return is_right;
}

/// A rank starts with all of its own bodies, and the least window of the others'.
std::vector<ShmExchange::Bodies> as_first_mapped(std::vector<ShmExchange::Bodies> bodies, int rank,
                                                 const ShmLayout& layout) {
  for (int writer = 0; writer < p; ++writer) {
    for (MutableBytes& body : bodies[writer])
      if (writer != rank) body = body.first(layout.least_window_bytes());
  }
  return bodies;
}

TEST(ShmRegions, CarryEveryExchangeBetweenThreadsAndPastTheCountersWrap) {
  const ShmLayout layout(p, std::size_t{1} << 20);
  std::array<Buffer, p> memory;
  std::vector<std::byte*> regions(p);
  std::vector<ShmExchange::Bodies> whole(p);
  for (int rank = 0; rank < p; ++rank) {
    regions[rank] = memory[rank].extend(layout.size_bytes());
    std::memset(regions[rank], 0, layout.size_bytes());
    for (const std::uint32_t turn : {0, 1})
      whole[rank][turn] = {regions[rank] + layout.body_offset(turn), layout.body_bytes()};
  }
  Mail mail;
  std::array<int, p> wrong_counts{};
  std::array<std::thread, p> threads;
  for (int rank = 0; rank < p; ++rank) {
    threads[rank] = std::thread([&, rank] {
      ThreadHost host(mail, rank, regions[rank], whole);
      const auto mapped = as_first_mapped(whole, rank, layout);
      Inbound inbound;
      ShmExchange exchange(host, inbound, rank, mapped, layout, true);
      for (int step = 0; step < 3000; ++step) {
        post_step(exchange, step, rank);
        while (!exchange.barrier(step % 5 == rank ? Wait::poll : Wait::block))
          std::this_thread::yield();
        wrong_counts[rank] += has_all_of_step(inbound, step, rank) ? 0 : 1;
        if (step % 32 == 0) exchange.trim();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong_counts, (std::array<int, p>{}));
}

}  // namespace
