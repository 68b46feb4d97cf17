#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ticktally/caf_compat.hpp>
#include <ticktally/time.hpp>

#include <ticktally/handler.hpp>
#include <ticktally/history.hpp>
#include <ticktally/letter.hpp>
#include <ticktally/preview.hpp>
#include <ticktally/status.hpp>

/// The typed actors through which a host does what the HTTP API does, under the same limits. An
/// answer to a write means that Redis has it. `from_caf_error` tells why a request failed.
namespace ticktally {

/// A timer to set. Give one of `in`, `at` and `date`; under a cron line, none is needed.
struct NewTimer {
  std::string id;
  std::optional<Duration> in;
  std::optional<Time> at;
  std::optional<Date> date;
  /// JSON text.
  std::string data = "null";
  /// In place of the rule's, unless empty.
  std::string zone;
  std::string repeat;
  /// No occurrence falls before the one or after the other.
  std::optional<Time> from;
  std::optional<Time> until;
};

struct PendingTimer {
  std::string rule;
  std::string id;
  Time due;
  /// JSON text.
  std::string data;
  /// What its occurrences count from, as in `NewTimer`. A timer that was set with `in` has `at`.
  std::optional<Time> at;
  std::optional<Date> date;
  /// Empty if the rule's applies.
  std::string zone;
  std::string repeat;
  std::optional<Time> from;
  std::optional<Time> until;
};

/// The answer to a write that has no other.
struct Done {};

/// Sets the timer, in place of any with its id.
struct SetTimer {
  std::string rule;
  NewTimer timer;
  /// Moves a timer that exists. It keeps its data, and a watched key its type.
  bool keep_data = false;
};

/// Up to 10,000. One that is invalid refuses all.
struct SetTimers {
  std::string rule;
  std::vector<NewTimer> timers;
};

struct GetTimer {
  std::string rule;
  std::string id;
};

/// Also removes its key, and withdraws every delivery of it that is not being sent.
struct CancelTimer {
  std::string rule;
  std::string id;
  /// An occurrence that has fallen due and has not been tried still gets one attempt.
  bool keep_due = false;
};

/// As `CancelTimer`, for up to 10,000 ids. An id with nothing to cancel is no error.
struct CancelTimers {
  std::string rule;
  std::vector<std::string> ids;
  bool keep_due = false;
};

/// Queues one extra occurrence now, and leaves the series as it is. The answer is its `Event`.
struct FireTimer {
  std::string rule;
  std::string id;
  /// One of the rule's `actions`. By default, those whose offset is the nearest to zero.
  std::string action;
};

/// Runs the rule's `source` now, in full.
struct SyncSource {
  std::string rule;
  /// Cancels the timers of missing rows even past `max_cancel`.
  bool force = false;
};

struct ListTimers {
  std::string rule;
  /// 1 to 1,000.
  int limit = 100;
  /// The `next` of the page before.
  std::string cursor;
  /// Only the timers whose id contains this, in any letter case.
  std::string q;
  /// Only the timers that are due at or after the one, and before the other.
  std::optional<Time> due_after;
  std::optional<Time> due_before;
};

struct TimerPage {
  /// Soonest first.
  std::vector<PendingTimer> timers;
  /// Empty on the last page.
  std::string next;
};

/// Holds back a rule's deliveries on every engine, and lets them go.
struct PauseRule {
  std::string rule;
};
struct ResumeRule {
  std::string rule;
};

/// What waits for an id and what became of its occurrences, also after its timer has ended.
struct GetHistory {
  std::string rule;
  std::string id;
};

struct ListHistory {
  /// Empty for all rules.
  std::string rule;
  std::optional<HistoryRecord::Outcome> outcome;
  std::optional<Time> since;
  int limit = 100;
  std::string cursor;
};

struct ListQueue {
  std::string rule;
  int limit = 100;
  std::string cursor;
};

/// Withdraws all of a rule's deliveries, and leaves its timers.
struct EmptyQueue {
  std::string rule;
};

/// Each takes all the dead letters of the rule or counter with this name.
struct RetryLetters {
  std::string name;
};

struct DropLetters {
  std::string name;
};

struct ListLetters {
  /// Of a rule or counter; empty for all.
  std::string name;
  /// Unless it is empty, only the letters of this id.
  std::string id;
  int limit = 100;
  std::string cursor;
};

/// Each takes up to 1,000 letters, as `Letter::letter` names them.
struct RetrySomeLetters {
  std::vector<std::string> letters;
};

struct DropSomeLetters {
  std::vector<std::string> letters;
};

struct PreviewTimer {
  std::string rule;
  std::string id;
  /// One of the rule's `actions`. By default, the one that comes next.
  std::string action;
};

/// Does one sender's requests in the order in which they were sent. A request that waits for the
/// database holds up no later request that needs only Redis.
using TimersHandle = caf::typed_actor<
    compat::Asks<SetTimer, PendingTimer>, compat::Asks<SetTimers, Done>,
    compat::Asks<GetTimer, PendingTimer>, compat::Asks<CancelTimer, Done>,
    compat::Asks<ListTimers, TimerPage>, compat::Asks<PauseRule, Done>,
    compat::Asks<ResumeRule, Done>, compat::Asks<CancelTimers, CancelCounts>,
    compat::Asks<FireTimer, Event>, compat::Asks<GetHistory, TimerHistory>,
    compat::Asks<ListHistory, HistoryPage>, compat::Asks<ListQueue, QueuePage>,
    compat::Asks<EmptyQueue, CancelCounts>, compat::Asks<RetryLetters, LetterCounts>,
    compat::Asks<DropLetters, LetterCounts>, compat::Asks<SyncSource, SyncCounts>,
    compat::Asks<ListLetters, LetterPage>, compat::Asks<RetrySomeLetters, LetterCounts>,
    compat::Asks<DropSomeLetters, LetterCounts>, compat::Asks<PreviewTimer, TimerPreview>>;

struct AddStep {
  std::string counter;
  std::string id;
  std::int64_t step = 1;
  /// If set, the request is safe to send again for ten minutes.
  std::string idempotency_key;
  /// If empty, the counter's first column.
  std::string column;
  /// Such as `2027-03-14`. If empty, the present one.
  std::string bucket;
  /// Such as `0.25`, in place of `step`, for a column with a `scale`.
  std::string decimal_step;
};

/// Writes to a `max`, `min` or `last` column: a number, a time or text.
struct WriteValue {
  std::string counter;
  std::string id;
  std::string value;
  std::string column;
  std::string bucket;
  std::string idempotency_key;
};

/// Up to 10,000 steps, all or none. An id may come more than once.
struct AddSteps {
  struct Step {
    std::string id;
    std::int64_t step = 1;
    std::string decimal_step;
  };

  std::string counter;
  std::vector<Step> steps;
  std::string idempotency_key;
  std::string column;
  std::string bucket;
};

/// Counts every step that was answered before it was sent.
struct GetCount {
  std::string counter;
  std::string id;
  std::string column;
  std::string bucket;
};

/// `total` is the sum of what is in the row, in Redis and in dead letters. A figure that does not
/// fit is `Fault::too_large`.
struct Count {
  std::int64_t total = 0;
  std::int64_t stored = 0;
  std::int64_t pending = 0;
  std::int64_t parked = 0;
  /// Whether the row exists.
  bool row = false;
  /// The figures count units of this decimal place: at 2, 1275 is 12.75. A time is in Unix
  /// milliseconds, and text is 0.
  int scale = 0;
  /// The total as text. None for a `max`, `min` or `last` that has no value yet.
  std::optional<std::string> value;
};

/// Up to 1,000 counts, in one read.
struct GetCounts {
  std::string counter;
  std::vector<std::string> ids;
  std::string column;
  std::string bucket;
};

/// In the order of the ids.
struct Counts {
  std::vector<Count> counts;
};

/// The rows with the highest stored values, or the lowest for a `min`. Up to 1,000.
struct GetTop {
  std::string counter;
  int limit = 10;
  std::string column;
  std::string bucket;
};

struct TopCounts {
  struct Row {
    std::string id;
    /// As in `Count`.
    std::int64_t stored = 0;
    std::string value;
  };

  std::vector<Row> top;
  int scale = 0;
};

/// For a counter with `members`: adds 1 to the id's count unless the member has done so. With
/// `joins` false, takes that 1 back.
struct SetMember {
  std::string counter;
  std::string id;
  std::string member;
  bool joins = true;
  std::string column;
  std::string bucket;
};

struct GetMember {
  std::string counter;
  std::string id;
  std::string member;
  std::string column;
  std::string bucket;
};

struct Membership {
  bool member = false;
  /// Whether this request has changed the count.
  bool changed = false;
};

using CountersHandle =
    caf::typed_actor<compat::Asks<AddStep, Done>, compat::Asks<AddSteps, Done>,
                     compat::Asks<GetCount, Count>, compat::Asks<WriteValue, Done>,
                     compat::Asks<GetCounts, Counts>, compat::Asks<GetTop, TopCounts>,
                     compat::Asks<SetMember, Membership>, compat::Asks<GetMember, Membership>>;

struct GetStatus {};

struct GetMetrics {};

/// In Prometheus's text format.
struct MetricsText {
  std::string text;
};

/// Fails, and says why, unless Redis answers and the keys of every watched rule have been scanned.
struct CheckReady {};

/// `name` is as `Engine::tree` has it.
struct RestartActor {
  std::string name;
};

using EngineHandle =
    caf::typed_actor<compat::Asks<GetStatus, EngineStatus>, compat::Asks<GetMetrics, MetricsText>,
                     compat::Asks<CheckReady, Done>, compat::Asks<RestartActor, Done>>;

}  // namespace ticktally

#include <ticktally/handle_types.hpp>
