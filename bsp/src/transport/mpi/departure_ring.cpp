#include "transport/mpi/departure_ring.hpp"

#include <array>
#include <list>
#include <mutex>

#include <fmt/format.h>

#include "transport/mpi/wrappers/finalize_hook.hpp"
#include "transport/mpi/wrappers/mpi_requests.hpp"

namespace bsp::detail {
namespace {

constexpr int tag = static_cast<int>(Tag::departure);

/// Short enough for any MPI to send it eagerly, since its sender may never call MPI again.
struct Message {
  /// The first exchange that the sender will not post. Zero if it abandons one that it has posted.
  std::uint64_t first_missed = 0;
  std::array<char, 1000> cause{};
};

}  // namespace

struct DepartureRing::Link {
  MPI_Comm communicator;
  int next_rank;
  int job_rank;
  const Transport* transport;
  Message sent{};
  Message received{};
  bool has_sent = false;
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;

  [[nodiscard]] std::uint64_t next_exchange() const {
    return transport->exchange_count().count + 1;
  }

  /// If `cause` is empty, the message is "bsp: rank N has " followed by `deed`.
  void depart(std::uint64_t first_missed, std::string_view cause, std::string_view deed) noexcept {
    if (std::exchange(has_sent, true) || has_mpi_ended()) return;
    sent.first_missed = first_missed;
    const std::size_t room = sent.cause.size() - 1;
    if (cause.empty())
      fmt::format_to_n(sent.cause.data(), room, "bsp: rank {} has {}", job_rank, deed);
    cause.copy(sent.cause.data(), room);
    const std::size_t size_bytes = sizeof first_missed + std::string_view(sent.cause.data()).size();
    MPI_Isend(&sent, static_cast<int>(size_bytes), MPI_BYTE, next_rank, tag, communicator, &send);
  }
};

namespace {

/// The links of this process whose send or receive may be incomplete. MPI_Finalize completes them.
struct OpenLinks {
  void finish_all() {
    const std::scoped_lock lock(mutex);
    for (const auto& link : links) {
      if (!link->has_sent) link->depart(link->next_exchange(), {}, "called MPI_Finalize");
    }
    for (const auto& link : links) {
      MPI_Wait(&link->send, MPI_STATUS_IGNORE);
      MPI_Wait(&link->receive, MPI_STATUS_IGNORE);
    }
  }

  std::mutex mutex;
  std::list<std::shared_ptr<DepartureRing::Link>> links;
  FinalizeHook hook{[this] { finish_all(); }};
};

OpenLinks& open_links() {
  // Never destroyed, since a static Environment may finalise MPI after this object's destruction.
  static auto* const all = new OpenLinks;
  return *all;
}

}  // namespace

DepartureRing::DepartureRing(const Transport& transport, const Communicator& communicator)
    : link_(std::make_shared<Link>(Link{communicator.handle(),
                                        (communicator.rank() + 1) % communicator.size(),
                                        transport.job_rank(transport.rank()), &transport})) {
  const int previous_rank = (communicator.rank() + communicator.size() - 1) % communicator.size();
  // Some MPIs connect two ranks lazily, on their first message. The greeting forces that
  // connection, which could not be made once a rank has left.
  constexpr int greeting = static_cast<int>(Tag::greeting);
  check_mpi(MPI_Sendrecv(nullptr, 0, MPI_BYTE, link_->next_rank, greeting, nullptr, 0, MPI_BYTE,
                         previous_rank, greeting, communicator.handle(), MPI_STATUS_IGNORE),
            "MPI_Sendrecv");

  const std::scoped_lock lock(open_links().mutex);
  open_links().links.remove_if([](const auto& link) {
    return link.use_count() == 1 && is_complete(link->send) && is_complete(link->receive);
  });
  open_links().links.push_back(link_);
  check_mpi(MPI_Irecv(&link_->received, sizeof(Message), MPI_BYTE, previous_rank, tag,
                      communicator.handle(), &link_->receive),
            "MPI_Irecv");
}

DepartureRing::~DepartureRing() {
  link_->depart(link_->next_exchange(), {}, "destroyed its Environment");
}

void DepartureRing::depart(std::string_view cause, bool abandons_exchange) noexcept {
  link_->depart(abandons_exchange ? 0 : link_->next_exchange(), cause, {});
}

std::optional<Departure> DepartureRing::fatal_departure() {
  if (!is_complete(link_->receive)) return std::nullopt;
  const auto& [first_missed, cause] = link_->received;
  if (first_missed >= link_->next_exchange()) return std::nullopt;
  return Departure{cause.data(), first_missed > 0};
}

}  // namespace bsp::detail
