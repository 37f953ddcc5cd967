#pragma once

#include <memory>
#include <vector>

#include "transport/fibers/shared_exchange.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// The transport among ranks that are fibers of one process.
///
/// A rank posts an exchange by copying its messages into its own `Postings`. With up to 8 ranks,
/// each rank then reads the postings of all others. With more, the last rank to post routes all
/// messages and reduces the shares for everyone, while the others wait for one signal. In a
/// rendezvous the receiver copies directly from the sender's memory.
class FiberTransport final : public Transport {
 public:
  /// `fiber` is this rank's number in `scheduler`, and `rank` its number in this transport.
  FiberTransport(FiberScheduler& scheduler, int fiber, std::shared_ptr<SharedExchange> shared,
                 int rank)
      : Transport(rank, static_cast<int>(shared->slots.size())),
        scheduler_(scheduler),
        fiber_(fiber),
        shared_(std::move(shared)) {
    identify(reinterpret_cast<std::uintptr_t>(shared_.get()), shared_->members);
  }

  [[nodiscard]] int node_count() const override { return 1; }
  [[nodiscard]] int worker_count() const override { return scheduler_.worker_count(); }
  [[nodiscard]] std::vector<pid_t> worker_threads() const override {
    return scheduler_.worker_threads();
  }
  [[nodiscard]] bool has_copied_segments() const override { return true; }
  bool barrier(Wait wait) override;
  bool collect(Wait /*wait*/) override { return true; }
  void idle() override;
  void yield() override;

  void rendezvous(std::span<const Segment> segments, std::span<const RecvSegment> destinations,
                  FunctionRef<void()> meanwhile) override;
  [[nodiscard]] std::size_t rendezvous_threshold_bytes() const override {
    return std::size_t{128} << 10;
  }
  void trim() override { slot().postings.trim(sequence_); }
  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) override;
  [[nodiscard]] std::unique_ptr<Links> open_links(std::vector<int> partners) override;

 private:
  void start_exchange(const Outbound& outbound) override;
  [[nodiscard]] bool is_routed() const { return size() > 8; }
  [[nodiscard]] SharedExchange::RankSlot& slot() const { return shared_->slots[rank()]; }
  bool await(const Signal& signal, std::uint32_t value, Wait wait) const;
  bool read_postings(Wait wait);
  bool await_routing(Wait wait);
  void take(const RecvSegment& destination) const;

  FiberScheduler& scheduler_;
  int fiber_;
  std::shared_ptr<SharedExchange> shared_;
  std::uint32_t sequence_ = initial_sequence;
  int next_writer_ = 0;
  std::vector<Share> shares_;
  /// A private copy of this rank's share, since the cache line of the posted one is contended.
  Buffer own_share_;
  std::size_t posted_bytes_ = 0;
};

/// One rank's view of the job that the ranks of a FiberScheduler form. The job belongs to the code
/// that runs the scheduler, so there is nothing to shut down here.
class FiberJob final : public Job {
 public:
  /// All ranks must pass the same `shared`, and use it for nothing else.
  FiberJob(FiberScheduler& scheduler, std::shared_ptr<SharedExchange> shared, int rank)
      : everyone_(scheduler, rank, std::move(shared), rank) {}

  [[nodiscard]] std::unique_ptr<Transport> connect(bool /*shared_memory*/) override {
    return everyone_.split(0, 0);
  }
  [[nodiscard]] int rank_in_node() const override { return everyone_.rank(); }
  [[nodiscard]] SideChannel* side_channel() override { return nullptr; }
  [[nodiscard]] std::shared_ptr<void> before_finalize(std::function<void()> /*action*/) override {
    return nullptr;
  }
  [[nodiscard]] bool is_over() const override { return false; }
  [[nodiscard]] bool is_standalone() const override { return false; }
  void finish() override {}

 private:
  FiberTransport everyone_;
};

}  // namespace bsp::detail
