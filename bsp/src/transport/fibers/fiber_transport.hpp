#pragma once

#include <memory>
#include <vector>

#include "transport/fibers/meeting.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// The transport among ranks that are fibers of one process. A few ranks read each other's
/// postings, as in a node; more have them routed by the last to arrive.
class FiberTransport final : public Transport {
 public:
  /// `fiber` is this rank's number in the crew.
  FiberTransport(Crew& crew, int fiber, std::shared_ptr<Meeting> meeting, int rank)
      : Transport(rank, static_cast<int>(meeting->seats.size())),
        crew_(crew),
        fiber_(fiber),
        meeting_(std::move(meeting)) {
    identify(reinterpret_cast<std::uintptr_t>(meeting_.get()), meeting_->members);
  }

  [[nodiscard]] int node_count() const override { return 1; }
  [[nodiscard]] int worker_count() const override { return crew_.worker_count(); }
  [[nodiscard]] bool has_copied_pieces() const override { return true; }
  bool meet(Wait wait) override;
  bool collect(Wait /*wait*/) override { return true; }
  void idle() override { crew_.wait_for_watched(fiber_); }
  void give_way() override { crew_.give_way(fiber_); }

  void move(std::span<const Piece> pieces, std::span<const Landing> landings,
            FunctionRef<void()> meanwhile) override;
  [[nodiscard]] std::size_t least_moved_bytes() const override { return std::size_t{128} << 10; }
  void trim() override { seat().postings.trim(sequence_); }
  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) override;

 private:
  void start_exchange(const Outbound& outbound) override;
  [[nodiscard]] bool is_routed() const { return size() > 8; }
  [[nodiscard]] Meeting::Seat& seat() const { return meeting_->seats[rank()]; }
  bool await(const Signal& signal, std::uint32_t value, Wait wait) const;
  bool read_postings(Wait wait);
  void take(const Landing& landing) const;

  Crew& crew_;
  int fiber_;
  std::shared_ptr<Meeting> meeting_;
  std::uint32_t sequence_ = early_wrap;
  int next_writer_ = 0;
  std::vector<Share> shares_;
  /// The copy that this rank reads, since the others take the line of the posted one.
  Buffer own_share_;
};

/// One rank's view of a crew, as a job that belongs to whoever runs the crew.
class FiberJob final : public Job {
 public:
  /// All ranks share `meeting`, and use it for nothing else.
  FiberJob(Crew& crew, std::shared_ptr<Meeting> meeting, int rank)
      : everyone_(crew, rank, std::move(meeting), rank) {}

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
