#include "runtime/channel/watchdog.hpp"

#include <chrono>
#include <thread>

#include <fmt/format.h>

#include "core/process_exit.hpp"
#include "core/system.hpp"
#include "runtime/channel/stall_report.hpp"

namespace bsp::detail {
namespace {

constexpr int polls_before_checking = 64;
constexpr double seconds_between_checks = 0.001;
constexpr double seconds_before_napping = 0.01;
constexpr auto nap = std::chrono::microseconds(500);

constexpr double seconds_between_surveys = 2;
/// Higher ranks start a survey later, so that most receive a query before they send their own.
constexpr double survey_stagger_seconds = 1;
constexpr double ending_stagger_seconds = 0.1;
/// How long to wait for another rank to end the job, before this rank does so itself.
constexpr double deferring_seconds = 10;
/// MPICH's launcher drops the output that it has not read when the abort reaches it.
constexpr double forwarding_seconds = 0.15;

}  // namespace

std::optional<std::string> Watchdog::Waiting::check(Transport& awaited, WaitPolicy policy,
                                                    std::string_view failure) {
  if (!watchdog_.watches_waits()) return std::nullopt;
  if (poll_count_ == polls_before_checking) return watchdog_.check(awaited, policy, failure);
  if (++poll_count_ == polls_before_checking)
    watchdog_.wait_ = {.wants_note = policy != WaitPolicy::outside_block};
  return std::nullopt;
}

std::optional<std::string> Watchdog::Waiting::check_tests(Transport& awaited, bool is_first) {
  if (!watchdog_.watches_waits()) return std::nullopt;
  watchdog_.is_testing_ = true;
  if (is_first) watchdog_.wait_ = {.wants_note = true};
  return watchdog_.check(awaited, WaitPolicy::usual, {});
}

std::optional<std::string> Watchdog::check(Transport& awaited, WaitPolicy policy,
                                           std::string_view failure) {
  const bool is_idle = policy == WaitPolicy::between_blocks || policy == WaitPolicy::outside_block;
  if (is_idle && wait_.seconds > seconds_before_napping) std::this_thread::sleep_for(nap);
  const double seconds = wait_.clock.advance();
  if (seconds - wait_.seconds < seconds_between_checks) return std::nullopt;
  wait_.seconds = seconds;

  listen();
  if (!wait_.deadlock.empty()) return wait_.deadlock;
  if (const auto departure = awaited.fatal_departure()) {
    std::string message =
        departure->left_between_exchanges
            ? fmt::format("{}, while rank {} waits for it in {}", departure->cause, rank_,
                          wait_state().value_or(WaitState()).place)
            : departure->cause;
    end_job_unless_hosted(failure.empty() ? message : std::string(failure));
    // Printed here, since the host application may catch the exception and then block.
    if (departure->left_between_exchanges) print_error_line(message);
    return message;
  }
  end_job_if_late(policy, failure);

  if (!wait_.survey_end_seconds) {
    if (policy == WaitPolicy::all_arriving || !is_survey_due()) return std::nullopt;
    ask_all(MessageKind::question);
    wait_.survey_end_seconds = wait_.seconds + answering_seconds();
  } else if (wait_.seconds > *wait_.survey_end_seconds) {
    conclude_survey();
  }
  return std::nullopt;
}

void Watchdog::end_job_if_late(WaitPolicy policy, std::string_view failure) {
  const bool is_timed = timeout_seconds_ > 0;
  if (!failure.empty()) {
    const double limit = is_standalone_ ? grace_seconds : timeout_seconds_;
    if (limit == 0 || wait_.seconds <= limit) return;
    end_job(fmt::format("{}\n  the job is aborted, since not all ranks reached a sync within {} s",
                        failure, limit),
            1, is_timed);
  }
  if (is_timed && wait_.seconds > timeout_seconds_ &&
      (policy == WaitPolicy::usual || policy == WaitPolicy::all_arriving)) {
    end_job(fmt::format("bsp: timeout: rank {} has waited for more than BSP_TIMEOUT, {} s", rank_,
                        timeout_seconds_),
            1, true);
  }
}

bool Watchdog::is_survey_due() const {
  const double seconds = wait_.seconds - (survey_stagger_seconds * rank_ / rank_count_);
  if (seconds < wait_.quiet_until_seconds) return false;
  return (transports_.size() > 1 && seconds > seconds_between_surveys) ||
         (wait_.wants_note && seconds > note_seconds_);
}

double Watchdog::answering_seconds() const {
  return 0.25 + (0.0002 * rank_count_);
}

void Watchdog::ask_all(MessageKind question) {
  has_surveyed_ = true;
  ++survey_number_;
  answers_.clear();
  // Skip ranks with unread messages, or queries would pile up at one that computes for hours.
  const std::vector<bool> has_unread = side_channel_->ranks_with_unread_notes();
  for (int rank = 0; rank < rank_count_; ++rank) {
    if (rank != rank_ && (!has_unread[rank] || question == MessageKind::last_question))
      send(rank, question, bytes_of(survey_number_));
  }
}

void Watchdog::conclude_survey() {
  wait_.survey_end_seconds.reset();
  wait_.quiet_until_seconds =
      wait_.seconds + seconds_between_surveys - (survey_stagger_seconds * rank_ / rank_count_);
  if (const auto own = wait_state()) answers_[rank_] = *own;

  if (const std::vector<int> stuck = deadlocked_ranks(answers_); !stuck.empty()) {
    const std::string report = std::string(deadlock_headline) + stall_report(answers_, rank_count_);
    end_job_unless_hosted(report);
    print_error_line(report);
    for (const int rank : stuck) {
      if (answers_[rank].outside_block) continue;
      Buffer verdict;
      verdict.push(answers_[rank].exchange);
      verdict.append(text_bytes(report));
      send(rank, MessageKind::deadlock, verdict.bytes());
    }
  } else if (std::ranges::any_of(answers_,
                                 [](const auto& item) { return item.second.is_overdue; })) {
    print_error_line(long_wait_headline(note_seconds_) + stall_report(answers_, rank_count_));
    for (const auto& [rank, state] : answers_) send(rank, MessageKind::noted);
  }
}

void Watchdog::note_failure(const std::string& cause) const {
  if (notify_) notify_(cause);
}

std::unique_ptr<DelayedMessage> Watchdog::print_after_delay(const std::string& cause) const {
  constexpr double seconds = 5;
  if (!watches_waits() || rank_count_ == 1) return nullptr;
  return std::make_unique<DelayedMessage>(
      fmt::format(
          "{}\n  after {} s not all ranks know of this, since they have reached no sync with "
          "rank {}",
          cause, seconds, rank_),
      seconds);
}

std::optional<WaitState> Watchdog::wait_state() const {
  if (locate_ == nullptr) return std::nullopt;
  WaitState state;
  (*locate_)(state);
  state.is_overdue = wait_.wants_note && wait_.seconds > note_seconds_;
  if (is_testing_) {
    state.place = "tests of " + state.place;
    return state;
  }
  // The job also knows the transports that are between two uses, but not those among neighbours.
  if (side_channel_ != nullptr) state.progress = side_channel_->exchange_counts();
  for (const Transport* transport : transports_)
    state.progress.push_back(transport->exchange_count());
  return state;
}

void Watchdog::drain_side_channel(int ranks) {
  if (ranks < rank_count_) return;
  side_channel_->drain();
  has_surveyed_ = false;
}

void Watchdog::send(int rank, MessageKind kind, Bytes contents) {
  if (rank == rank_) {
    handle_message(rank, kind, ByteReader(contents));
    return;
  }
  side_channel_->send({rank, std::string(as_text(bytes_of(kind))).append(as_text(contents))});
}

void Watchdog::listen() {
  while (const auto note = side_channel_->receive()) {
    ByteReader reader(text_bytes(note->text));
    const auto kind = reader.read<MessageKind>();
    handle_message(note->rank, kind, reader);
  }
}

void Watchdog::handle_message(int rank, MessageKind kind, ByteReader contents) {
  switch (kind) {
    case MessageKind::last_question:
      defers_ = defers_ || !is_ending_job_ || rank < rank_;
      [[fallthrough]];
    case MessageKind::question:
      if (rank < rank_) wait_.survey_end_seconds.reset();
      wait_.quiet_until_seconds =
          wait_.seconds + seconds_between_surveys + (2 * answering_seconds());
      if (const auto own = wait_state()) {
        Buffer answer;
        answer.append(contents.rest());
        own->pack(answer);
        send(rank, MessageKind::answer, answer.bytes());
      }
      return;
    case MessageKind::answer:
      if (contents.read<std::uint64_t>() == survey_number_)
        answers_[rank] = WaitState::unpack(contents);
      return;
    case MessageKind::deadlock:
      // Ignore a report on an earlier wait, which another rank's departure may have ended.
      if (const auto own = wait_state(); own && contents.read<ExchangeCount>() == own->exchange)
        wait_.deadlock = as_text(contents.rest());
      return;
    case MessageKind::noted:
      wait_.wants_note = false;
      note_seconds_ *= 2;
  }
}

void Watchdog::listen_for(double seconds) {
  const Nanoseconds start = now();
  do {
    listen();
    std::this_thread::sleep_for(nap);
  } while (to_seconds(now() - start) < seconds);
}

void Watchdog::end_job_unless_hosted(const std::string& message) {
  if (is_standalone_ || side_channel_ == nullptr) end_job(message);
}

void Watchdog::end_job(const std::string& message, int status, bool names_ranks) {
  if (side_channel_ == nullptr) {
    print_fatal_message(message);
    std::_Exit(status);
  }
  std::fflush(stdout);
  answers_.clear();
  listen_for(ending_stagger_seconds * rank_ / rank_count_);
  if (!defers_ && rank_count_ > 1) {
    is_ending_job_ = true;
    ask_all(MessageKind::last_question);
    listen_for(answering_seconds());
  }
  if (defers_) listen_for(deferring_seconds + answering_seconds());
  if (const auto own = wait_state()) answers_[rank_] = *own;

  std::string text = names_ranks ? message + stall_report(answers_, rank_count_) : message;
  // Add the message of a failed rank that is still in its grace period, and has not printed it.
  const auto has_failed = [](const auto& item) { return !item.second.failure.empty(); };
  const auto failed = std::ranges::find_if(answers_, has_failed);
  if (failed != answers_.end() && (!answers_.contains(rank_) || answers_[rank_].failure.empty()) &&
      !message.starts_with(failed->second.failure))
    text += "\n  " + failed->second.failure;
  print_fatal_message(text);
  listen_for(forwarding_seconds);
  side_channel_->abort(status);
  std::abort();
}

}  // namespace bsp::detail
