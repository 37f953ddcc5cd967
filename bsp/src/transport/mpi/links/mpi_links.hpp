#pragma once

#include <functional>
#include <memory>

#include "transport/mpi/links/link_ends.hpp"

namespace bsp::detail {

/// Links between processes: through shared memory inside a node (ShmLink), and else by one MPI
/// message each way, straight from rank to rank.
class MpiLinks final : public Links {
 public:
  struct Setting {
    MPI_Comm communicator;
    /// Keeps the communicator from being freed.
    std::shared_ptr<const void> claim;
    std::size_t message_limit_bytes;
    bool is_oversubscribed;
    /// See GpuSharing::is_isolated.
    bool are_gpus_isolated;
    /// Null if this rank has none.
    SharedHeap* heap;
    /// Is told the `errno` value when shared memory runs out.
    std::function<void(int)> report_shortage;
  };

  MpiLinks(std::vector<int> partners, Setting setting,
           const std::function<bool(int)>& shares_memory_with);
  ~MpiLinks() override { close({}); }

  [[nodiscard]] Bytes offer(std::size_t place) const override { return bytes_of(offers_[place]); }
  void accept(std::size_t place, Bytes offer) override;

  void expect(std::size_t place, std::uint32_t signature, std::size_t size_bytes,
              std::byte* room) override;
  [[nodiscard]] std::byte* send_buffer(std::size_t place, std::size_t size_bytes) override;
  void send(std::size_t place, std::uint32_t signature) override;
  void send_sized(std::size_t place, std::uint32_t signature) override;
  void send_lent(std::size_t place, std::uint32_t signature, const LentMessage& message) override;
  void offer_device_memory(std::optional<bool> is_cuda_aware) override;
  [[nodiscard]] bool takes_device_memory(std::size_t place) const override;
  bool complete(Wait wait) override;
  [[nodiscard]] Bytes received(std::size_t place) const override {
    return state_->ends[place].received;
  }
  [[nodiscard]] bool awaits(std::size_t place) override;
  [[nodiscard]] std::optional<LinkFault> fault() override;
  void cancel() noexcept override;
  void close(std::string_view failure) noexcept override;

 private:
  struct Offer {
    std::int64_t tags;
    ShmLink::Address shm;
  };

  [[nodiscard]] int expected_tag(const LinkEnd& end, std::uint32_t signature) const {
    return LinkTags::of_message(state_->tags.first(), end.expected_count, signature);
  }
  void post_receive(LinkEnd& end, std::size_t size_bytes, std::uint32_t piece_count = 1);
  void send_in_pieces(LinkEnd& end, std::uint32_t signature, Bytes message);
  void advance(LinkEnd& end, bool blocks);
  /// One attempt to finish the round.
  bool advance_all(bool blocks);
  [[nodiscard]] bool has_other_signature(const LinkEnd& end) const;
  void progress_mpi() const;

  Setting setting_;
  std::vector<Offer> offers_;
  /// Null once closed.
  std::shared_ptr<LinkEnds> state_;
  /// The number of ends whose stage is not `none`.
  std::size_t unfinished_count_ = 0;
  bool polls_mpi_ = false;
  bool has_lent_ = false;
  bool is_cuda_aware_ = false;
  std::uint32_t rounds_without_mpi_ = 0;
  Nanoseconds sought_mismatch_ = 0;
};

}  // namespace bsp::detail
