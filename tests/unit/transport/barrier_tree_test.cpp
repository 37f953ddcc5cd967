#include <deque>
#include <ranges>
#include <set>

#include <gmock/gmock.h>

#include "transport/shm/shm_exchange.hpp"

// A node of many ranks, driven in turn by one thread. Each rank sees only the regions that the test
// allows it, and zeros in place of the others, so one that reads more never gets through.
namespace {

using namespace bsp::detail;

class RoomyHost final : public ShmExchange::Host {
 public:
  bool reserve(Extent /*extent*/) override { return true; }
  void release(Extent /*extent*/) override {}
  MutableBytes map_body(int /*writer*/, std::uint32_t /*turn*/,
                        std::size_t /*size_bytes*/) override {
    throw std::bad_alloc();
  }
  void send_overflow(int /*reader*/, std::span<const Segment> /*segments*/) override { FAIL(); }
  void receive_overflow(MutableBytes /*room*/, int /*writer*/, bool /*is_share*/) override {
    FAIL();
  }
  void discard_overflow(std::size_t /*size_bytes*/, int /*writer*/, bool /*is_share*/) override {
    FAIL();
  }
  void progress() override {}
};

class WideNode {
 public:
  /// `partners_of(rank)` gives the ranks that it may read beyond those that the tree needs.
  template <class PartnersOf>
  WideNode(int size, PartnersOf partners_of)
      : layout_(size, 4096), regions_(size + 1), inbounds_(size) {
    for (Buffer& region : regions_)
      std::memset(region.extend(layout_.size_bytes()), 0, layout_.size_bytes());
    for (int rank = 0; rank < size; ++rank) {
      const BarrierTree tree(rank, size, radix);
      std::set<int> visible = partners_of(rank);
      visible.insert(tree.children().begin(), tree.children().end());
      visible.insert({0, rank});
      most_read_ = std::max(most_read_, visible.size() - 1);
      std::vector<ShmExchange::Bodies> bodies;
      for (int other = 0; other < size; ++other) {
        const MutableBytes region = regions_[visible.contains(other) ? other : size].bytes();
        bodies.push_back({region.subspan(layout_.body_offset(0), layout_.body_bytes()),
                          region.subspan(layout_.body_offset(1), layout_.body_bytes())});
      }
      exchanges_.emplace_back(host_, inbounds_[rank], rank, std::move(bodies), layout_, true,
                              radix);
    }
  }

  /// Returns whether all ranks got through.
  template <class OutboundOf>
  bool exchange(OutboundOf outbound_of) {
    for (int rank = 0; ShmExchange & exchange : exchanges_) exchange.post(outbound_of(rank++));
    // Children have higher ranks than their parents.
    for (auto& exchange : std::views::reverse(exchanges_)) exchange.barrier(Wait::poll);
    return std::ranges::all_of(exchanges_,
                               [](ShmExchange& exchange) { return exchange.barrier(Wait::poll); });
  }

  [[nodiscard]] const Inbound& inbound(int rank) const { return inbounds_[rank]; }
  [[nodiscard]] std::size_t most_read() const { return most_read_; }

 private:
  static constexpr int radix = 8;

  ShmLayout layout_;
  RoomyHost host_;
  std::vector<Buffer> regions_;
  std::vector<Inbound> inbounds_;
  std::deque<ShmExchange> exchanges_;
  std::size_t most_read_ = 0;
};

TEST(BarrierTree, ReducesAmong128RanksOfWhichNoneReadsMoreThan15) {
  WideNode node(128, [](int) { return std::set<int>(); });
  EXPECT_EQ(node.most_read(), 15);
  ASSERT_TRUE(node.exchange(
      [](int rank) { return Outbound{.control = {.order = static_cast<std::uint32_t>(rank)}}; }));
  EXPECT_EQ(node.inbound(5).control.order, 127);

  std::vector<double> terms;
  std::vector<Share> all;
  terms.reserve(128);
  all.reserve(128);
  for (int rank = 0; rank < 128; ++rank)
    all.push_back({rank, 1, bytes_of(terms.emplace_back(1.0 / (rank + 3)))});
  const std::plus<> add;
  const Combiner combiner = combiner_for<double>(add);
  ASSERT_TRUE(node.exchange(
      [&](int rank) { return Outbound{.share = all[rank].bytes, .combiner = combiner}; }));
  SubtreeFolder flat;
  const auto sum = load<double>(flat.fold(all, 128, combiner)[0].bytes.data());
  for (int rank = 0; rank < 128; ++rank) {
    ASSERT_EQ(node.inbound(rank).shares.size(), 1);
    EXPECT_EQ(load<double>(node.inbound(rank).shares[0].bytes.data()), sum);
  }
}

TEST(BarrierTree, DeliversMessagesOnARingOfAnySize) {
  for (const int size : {17, 64, 100, 449}) {
    WideNode node(size, [size](int rank) { return std::set{(rank + size - 1) % size}; });
    std::vector<int> values(size);
    std::vector<Segment> segments(size);
    for (int step = 0; step < 5; ++step) {
      ASSERT_TRUE(node.exchange([&](int rank) {
        values[rank] = (1000 * step) + rank;
        segments[rank] = {(rank + 1) % size, bytes_of(values[rank])};
        return Outbound{.segments = {&segments[rank], rank % 5 == step ? 0U : 1U}};
      }));
      for (int rank = 0; rank < size; ++rank) {
        const int source = (rank + size - 1) % size;
        const std::vector<Segment>& messages = node.inbound(rank).messages;
        ASSERT_EQ(messages.size(), source % 5 == step ? 0 : 1) << size;
        EXPECT_TRUE(messages.empty() || load<int>(messages[0].bytes.data()) == values[source]);
      }
    }
  }
}

}  // namespace
