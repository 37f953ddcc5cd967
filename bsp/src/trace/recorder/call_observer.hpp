#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "trace/recorder/arguments.hpp"
#include "trace/recorder/communicators.hpp"

namespace bsp::detail::trace {

/// Finds what an MPI call sent and received from its arguments, and adds that to the trace. A send
/// counts when it is posted, and a receive or a collective when it is complete.
class CallObserver {
 public:
  /// What has to be kept from before a call until after it. One for each thread.
  struct Scratch {
    std::vector<MPI_Request> requests;
    std::vector<MPI_Status> statuses;
  };

  enum class Outcome : std::uint8_t {
    recorded,
    /// A test or probe that found nothing.
    in_vain,
    unpriced,
    /// A call on one of bsp's own communicators.
    internal,
  };

  explicit CallObserver(RankTrace& trace) : trace_(trace), communicators_(trace) {}

  void before(Arguments& arguments, Scratch& scratch) const;
  /// Only for a call that has succeeded.
  [[nodiscard]] Outcome after(const Arguments& arguments, const Scratch& scratch);

 private:
  /// Tags for messages that have none of the program's, whose tags are not negative.
  static constexpr int neighbour_tag = -100;
  static constexpr int epoch_tag = -101;

  struct Part {
    int rank;
    std::uint64_t bytes;
  };

  /// The communication of one call. Ranks are those of `communicator`.
  struct Operation {
    CallId call = 0;
    const Communicator* communicator = nullptr;
    /// The destination and the source of a point-to-point call.
    Part sent{MPI_PROC_NULL, 0};
    int send_tag = 0;
    int source = MPI_PROC_NULL;
    int receive_tag = 0;
    /// What a neighbourhood collective sends and receives, or what an uneven all-to-all receives.
    std::vector<Part> parts_out{};
    std::vector<Part> parts_in{};
    int root = MPI_PROC_NULL;
    CollectiveCall collective{};
    Nanoseconds compute_at_start = 0;
    bool is_persistent = false;
    bool is_active = false;

    [[nodiscard]] bool has_wildcard() const {
      return source == MPI_ANY_SOURCE || (source != MPI_PROC_NULL && receive_tag == MPI_ANY_TAG);
    }
  };

  /// The ranks of a window's open epochs, in MPI_COMM_WORLD.
  struct Epochs {
    std::vector<int> origins;
    std::vector<int> targets;
  };

  [[nodiscard]] static Operation describe(const Arguments& arguments,
                                          const Communicator& communicator);
  static void describe_collective(const Arguments& arguments, Operation& operation);
  [[nodiscard]] Outcome observe_communication(const Arguments& arguments);
  void begin(Operation& operation);
  /// `status_index` is that of the operation's status among the call's.
  void finish(const Operation& operation, const Arguments& arguments, int status_index);

  void keep(MPI_Request request, Operation operation);
  void forget(MPI_Request request);
  void complete(MPI_Request request, const Arguments& arguments, int status_index);
  [[nodiscard]] Outcome observe_completion(const Arguments& arguments, const Scratch& scratch);
  [[nodiscard]] Outcome observe_window(const Arguments& arguments);
  void observe_epoch(const Arguments& arguments, const Communicator& window);
  void observe_control(const Arguments& arguments);

  RankTrace& trace_;
  Communicators communicators_;
  /// The requests that have something to record when they start or complete.
  std::unordered_map<MPI_Request, Operation> requests_;
  /// The entry of the last request to end. Reusing it saves an allocation for each message.
  decltype(requests_)::node_type spare_entry_;
  int wildcard_count_ = 0;
  std::map<MPI_Win, Epochs> epochs_;
};

}  // namespace bsp::detail::trace
