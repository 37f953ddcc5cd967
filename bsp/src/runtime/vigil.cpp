#include "runtime/vigil.hpp"

#include <chrono>
#include <thread>

#include <fmt/format.h>

#include "core/ending.hpp"

namespace bsp::detail {
namespace {

constexpr int polls_between_looks = 64;
constexpr double seconds_before_napping = 0.01;
constexpr auto nap = std::chrono::microseconds(500);

/// Higher ranks call later, so that one call reaches most of them before they make their own.
constexpr double stagger_seconds = 0.1;
constexpr double answering_seconds = 0.25;
constexpr double answering_seconds_per_rank = 0.001;
/// After this, the rank that was to end the job counts as dead.
constexpr double deferring_seconds = 10;
/// MPICH's launcher drops the output that it has not read when the abort reaches it.
constexpr double forwarding_seconds = 0.15;

}  // namespace

std::optional<double> Vigil::Waiting::seconds_so_far() {
  if (poll_count_ < polls_between_looks) {
    if (++poll_count_ == polls_between_looks) start_ = now();
    return std::nullopt;
  }
  return to_seconds(now() - start_);
}

void Vigil::Waiting::look_around(bool is_patient) {
  if (vigil_.hotline_ == nullptr) return;
  const std::optional<double> seconds = seconds_so_far();
  if (!seconds) return;
  vigil_.listen();
  if (is_patient) {
    if (*seconds > seconds_before_napping) std::this_thread::sleep_for(nap);
  } else if (vigil_.is_timed() && *seconds > vigil_.timeout_seconds_) {
    vigil_.end_job(fmt::format("bsp: timeout: rank {} has waited for more than BSP_TIMEOUT, {} s",
                               vigil_.rank_, vigil_.timeout_seconds_),
                   1, true);
  }
}

void Vigil::Waiting::look_around_after(const std::string& cause) {
  const std::optional<double> seconds = seconds_so_far();
  if (vigil_.hotline_ == nullptr || !seconds) return;
  vigil_.listen();
  const double limit = vigil_.is_standalone_ ? grace_seconds : vigil_.timeout_seconds_;
  if (limit == 0 || *seconds <= limit) return;
  vigil_.end_job(
      fmt::format("{}\n  the job is aborted, since not all ranks reached a sync within {} s", cause,
                  limit),
      1, vigil_.is_timed());
}

void Vigil::note_failure(const std::string& cause) const {
  if (notify_) notify_(cause);
}

std::optional<Sighting> Vigil::sighting() const {
  if (locate_ == nullptr) return std::nullopt;
  Sighting sighting;
  (*locate_)(sighting);
  return sighting;
}

void Vigil::listen() {
  while (const auto note = hotline_->receive()) {
    // A call is an empty note.
    if (!note->text.empty()) {
      answers_[note->rank] = Sighting::unpack(note->text);
      continue;
    }
    defers_ = defers_ || !has_called_ || note->rank < rank_;
    if (const auto own = sighting()) hotline_->send({note->rank, own->packed()});
  }
}

void Vigil::listen_for(double seconds) {
  const Nanoseconds start = now();
  do {
    listen();
    std::this_thread::sleep_for(nap);
  } while (to_seconds(now() - start) < seconds);
}

void Vigil::end_job(const std::string& message, int status, bool calls_roll) {
  if (hotline_ == nullptr) {
    say_last_words(message);
    std::_Exit(status);
  }
  std::fflush(stdout);
  listen_for(stagger_seconds * rank_ / rank_count_);
  if (!defers_ && rank_count_ > 1) {
    has_called_ = true;
    for (int rank = 0; rank < rank_count_; ++rank) {
      if (rank != rank_) hotline_->send({rank, ""});
    }
    listen_for(answering_seconds + (answering_seconds_per_rank * rank_count_));
  }
  if (defers_) listen_for(deferring_seconds + (answering_seconds_per_rank * rank_count_));
  if (const auto own = sighting()) answers_[rank_] = *own;
  say_last_words(calls_roll ? message + roll_call_text(answers_, rank_count_) : message);
  listen_for(forwarding_seconds);
  hotline_->abort(status);
  std::abort();
}

}  // namespace bsp::detail
