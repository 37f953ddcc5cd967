#include "transport/mpi/links/link_ends.hpp"

#include <atomic>
#include <list>
#include <mutex>

#include "core/clock.hpp"
#include "core/system.hpp"
#include "transport/mpi/wrappers/finalize_hook.hpp"

namespace bsp::detail {
namespace {

void expect_notice(const LinkEnds& links, LinkEnd& end) {
  if (end.its_notice) return;
  end.its_notice = std::make_unique<CloseNotice>();
  check_mpi(
      MPI_Irecv(end.its_notice.get(), sizeof(CloseNotice), MPI_BYTE, end.rank,
                LinkTags::of_notice(links.tags.first()), links.communicator, &end.notice_receive),
      "MPI_Irecv");
}

void send_notice(const LinkEnds& links, LinkEnd& end, std::string_view failure) {
  end.own_notice = std::make_unique<CloseNotice>(CloseNotice{end.sent_count});
  const std::size_t length =
      failure.copy(end.own_notice->failure.data(), end.own_notice->failure.size() - 1);
  check_mpi(
      MPI_Isend(end.own_notice.get(), static_cast<int>(sizeof end.sent_count + length), MPI_BYTE,
                end.rank, LinkTags::of_notice(end.its_tags), links.communicator, &end.notice_send),
      "MPI_Isend");
}

bool is_settled(LinkEnds& links) {
  return std::ranges::all_of(links.ends,
                             [](LinkEnd& end) {
                               return is_complete(end.notice_send) &&
                                      is_complete(end.notice_receive);
                             }) &&
         links.requests.complete(false);
}

struct ClosedLinks {
  /// MPI_Finalize allows no pending request, and a partner that has failed may never answer.
  void abandon_all() {
    const std::scoped_lock lock(mutex);
    for (const auto& links : all) {
      links->requests.abandon();
      for (LinkEnd& end : links->ends) {
        if (end.notice_send != MPI_REQUEST_NULL) MPI_Request_free(&end.notice_send);
        if (end.notice_receive != MPI_REQUEST_NULL) MPI_Cancel(&end.notice_receive);
        MPI_Wait(&end.notice_receive, MPI_STATUS_IGNORE);
      }
    }
    has_ended = true;
  }

  std::mutex mutex;
  std::list<std::shared_ptr<LinkEnds>> all;
  bool has_ended = false;
  FinalizeHook hook{[this] { abandon_all(); }};
};

/// Never destroyed, since a static Environment may finalise MPI after this object's destruction.
ClosedLinks& closed_links() {
  static auto* const closed = new ClosedLinks;
  return *closed;
}

std::atomic<bool> has_closed_links = false;

}  // namespace

const CloseNotice* LinkEnds::notice_from(LinkEnd& end) const {
  expect_notice(*this, end);
  return is_complete(end.notice_receive) ? end.its_notice.get() : nullptr;
}

void close_links(const std::shared_ptr<LinkEnds>& links, std::string_view failure) noexcept {
  if (has_mpi_ended()) return;
  links->requests.cancel();
  // A simulated rank's failure ends the simulation, and it shares no memory.
  if (is_clock_simulated()) return;
  try {
    ClosedLinks& closed = closed_links();
    const std::scoped_lock lock(closed.mutex);
    if (closed.has_ended) return;
    closed.all.push_back(links);
    has_closed_links = true;
    for (LinkEnd& end : links->ends) {
      if (end.its_tags == 0) continue;
      expect_notice(*links, end);
      send_notice(*links, end, failure);
    }
  } catch (const std::exception& error) {
    warn(std::string("this rank cannot tell its neighbours that it leaves: ") + error.what());
  }
}

void free_closed_links() {
  if (!has_closed_links.load(std::memory_order_relaxed)) return;
  ClosedLinks& closed = closed_links();
  const std::scoped_lock lock(closed.mutex);
  if (closed.has_ended) return;
  closed.all.remove_if([](const auto& links) { return is_settled(*links); });
  has_closed_links = !closed.all.empty();
}

}  // namespace bsp::detail
