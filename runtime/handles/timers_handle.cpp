#include <nlohmann/json.hpp>

#include "actors/timers/cancel.hpp"
#include "core/calendar/time_text.hpp"
#include "core/limits.hpp"
#include "core/timers/steps.hpp"
#include "runtime/api/preview.hpp"
#include "runtime/calls/history_calls.hpp"
#include "runtime/calls/letter_calls.hpp"
#include "runtime/calls/timer_calls.hpp"
#include "runtime/handles/handle_actors.hpp"
#include "runtime/handles/request_queue.hpp"

namespace ticktally::handles {
namespace {

using actors::RuleContext;
using Dues = RequestQueue::Dues;

/// Holds C++ values to what the API's text can say.
void check_ranges(const NewTimer& timer) {
  if (timer.in && (*timer.in < Duration::zero() || *timer.in > limits::duration)) {
    throw Error{Fault::invalid, "in: expected 0 to 100 years"};
  }
  const Time first_time = std::chrono::sys_days{std::chrono::year{1} / 1 / 1};
  const auto within = [&](Time time) { return time >= first_time && time <= limits::last_time; };
  if (timer.date && !(timer.date->ok() && within(std::chrono::sys_days{*timer.date}))) {
    throw Error{Fault::invalid, "date: expected a day of the years 1 to 9999"};
  }
  for (const auto& time : {timer.at, timer.from, timer.until}) {
    if (time && !within(*time)) {
      throw Error{Fault::invalid, "at, from, until: expected a time of the years 1 to 9999"};
    }
  }
}

TimerRequest request_of(const NewTimer& timer, const RuleContext& rule) {
  check_ranges(timer);
  const auto data = blaming("data", [&] { return parse_exact_json(timer.data); });
  TimerRequest request{.id = timer.id,
                       .in = timer.in,
                       .at = timer.at,
                       .date = timer.date,
                       .zone = timer.zone,
                       .repeat = timer.repeat,
                       .from = timer.from,
                       .until = timer.until,
                       .value = data_value(data)};
  calls::require_occurrence(request, rule.schedule());
  return request;
}

PendingTimer pending(const RuleContext& rule, const std::string& id, const Timer& timer) {
  const auto& [anchor, date, zone, repeat, from, until] = timer.timing;
  const auto at = anchor != Time{} ? std::optional{anchor} : std::nullopt;
  return {rule.name, id,   shown_due(timer), data_json(timer.value), at, date, zone, repeat,
          from,      until};
}

async::Task<PendingTimer> find(RuleContext& rule, std::string id) {
  const auto timer = co_await calls::find_timer(rule, id);
  co_return pending(rule, id, timer);
}

async::Task<PendingTimer> moved(RuleContext& rule, TimerRequest request) {
  const auto timer = co_await calls::move_timer(rule, request);
  co_return pending(rule, request.id, timer);
}

async::Task<TimerPage> list(RuleContext& rule, calls::TimerFilter filter, calls::Paging paging) {
  const auto found = co_await calls::list_timers(rule, filter, paging);
  TimerPage page{.next = found.next};
  for (const auto& [id, timer] : found.entries) {
    page.timers.push_back(pending(rule, id, timer.value()));
  }
  co_return page;
}

async::Task<TimerPreview> preview(const Jobs& jobs, RuleContext& rule, PreviewTimer asked) {
  const auto timer = co_await calls::find_timer(rule, asked.id);
  TimerPreview preview;
  const auto json =
      co_await api::preview_json(jobs, rule, asked.id, timer, asked.action, &preview.event);
  const auto time_of = [](const Json& text) { return parse_time(text.get<std::string>()); };
  preview.warnings = json.at("warnings").get<std::vector<std::string>>();
  preview.json = dump_json(json);
  if (const auto& mail = json.at("mail"); !mail.is_null()) {
    preview.mail = {mail.at("from"), mail.at("to"), mail.at("subject"), mail.at("text"),
                    mail.at("html")};
  }
  for (const auto& next : json.at("next")) {
    preview.next.push_back({next.at("action"), time_of(next.at("due")), time_of(next.at("time"))});
  }
  co_return preview;
}

template <class Work>
async::Task<Done> done(Work work) {
  co_await std::move(work);
  co_return Done{};
}

class TimersState : public HandleState<TimersHandle> {
 public:
  using HandleState::HandleState;

  Behavior make_behavior() override {
    return {
        [this](const SetTimer& one) {
          return on_rule<PendingTimer>(one.rule, [&](auto& rule) {
            auto request = request_of(one.timer, rule);
            if (one.keep_data) {
              return requests_.run(moved(rule, std::move(request)));
            }
            auto dues = requests_.set(rule, {request});
            return as_set(rule, std::move(request), std::move(dues));
          });
        },
        [this](const SetTimers& many) {
          return on_rule<Done>(many.rule, [&](auto& rule) {
            const auto read = [&](const NewTimer& timer) { return request_of(timer, rule); };
            return done(requests_.set(rule, calls::read_batch(many.timers, read)));
          });
        },
        [this](const GetTimer& get) {
          return on_rule<PendingTimer>(
              get.rule, [&](auto& rule) { return requests_.run(find(rule, get.id)); });
        },
        [this](const CancelTimer& cancel) {
          return on_rule<Done>(cancel.rule, [&](auto& rule) {
            return requests_.run(done(calls::cancel_timer(rule, cancel.id, cancel.keep_due)));
          });
        },
        [this](const ListTimers& page) {
          return on_rule<TimerPage>(page.rule, [&](auto& rule) {
            return requests_.run(list(rule, {page.q, page.due_after, page.due_before},
                                      calls::paging_of(page.limit, page.cursor)));
          });
        },
        [this](const PauseRule& pause) { return set_paused(pause.rule, true); },
        [this](const ResumeRule& resume) { return set_paused(resume.rule, false); },
        [this](const CancelTimers& cancel) {
          return on_rule<CancelCounts>(cancel.rule, [&](auto& rule) {
            return requests_.run(calls::cancel_timers(rule, cancel.ids, cancel.keep_due));
          });
        },
        [this](const FireTimer& fire) {
          return on_rule<Event>(fire.rule, [&](auto& rule) {
            return requests_.run(calls::fire_timer(rule, fire.id, fire.action));
          });
        },
        [this](const GetHistory& get) {
          return on_rule<TimerHistory>(get.rule, [&](auto& rule) {
            return requests_.run(calls::timer_history(rule, get.id));
          });
        },
        [this](const ListHistory& page) {
          return accept<HistoryPage>([&](auto& jobs) {
            return requests_.run(calls::list_history(jobs, {page.rule, page.outcome, page.since},
                                                     calls::paging_of(page.limit, page.cursor)));
          });
        },
        [this](const ListQueue& page) {
          return on_rule<QueuePage>(page.rule, [&](auto& rule) {
            return requests_.run(
                calls::list_queue(rule, calls::paging_of(page.limit, page.cursor)));
          });
        },
        [this](const EmptyQueue& empty) {
          return on_rule<CancelCounts>(
              empty.rule, [&](auto& rule) { return requests_.run(actors::empty_queue(rule)); });
        },
        [this](const RetryLetters& all) { return remedy(all.name, calls::Remedy::retry); },
        [this](const DropLetters& all) { return remedy(all.name, calls::Remedy::drop); },
        [this](const SyncSource& sync) {
          return on_rule<SyncCounts>(
              sync.rule, [&](auto& rule) { return calls::sync_source(rule, sync.force); });
        },
        [this](const ListLetters& page) {
          return accept<LetterPage>([&](auto& jobs) {
            auto listing = calls::list_letters(jobs, page.name, page.id,
                                               calls::paging_of(page.limit, page.cursor));
            return calls::has_letters_in_sql(jobs, page.name) ? queue_for_sql(std::move(listing))
                                                              : requests_.run(std::move(listing));
          });
        },
        [this](const RetrySomeLetters& some) { return remedy(some.letters, calls::Remedy::retry); },
        [this](const DropSomeLetters& some) { return remedy(some.letters, calls::Remedy::drop); },
        [this](const PreviewTimer& asked) {
          return accept<TimerPreview>([&](auto& jobs) {
            return after_earlier_requests(preview(jobs, jobs.rule(asked.rule), asked));
          });
        },
        resume_tasks(),
    };
  }

 private:
  template <class Answer, class Begin>
  caf::result<Answer> on_rule(const std::string& name, Begin begin) {
    return accept<Answer>([&](auto& jobs) { return begin(jobs.rule(name)); });
  }

  /// For a read that may wait for the database, and so must not hold up later requests.
  template <class Answer>
  async::Task<Answer> after_earlier_requests(async::Task<Answer> task) {
    const auto nothing = []() -> async::Task<Done> { co_return Done{}; };
    const auto after = [](async::Task<Done> turn, async::Task<Answer> own) -> async::Task<Answer> {
      co_await std::move(turn);
      co_return co_await std::move(own);
    };
    return after(requests_.run(nothing()), std::move(task));
  }

  /// Likewise, for work on the letters of counters, which also keeps its own order.
  template <class Answer>
  async::Task<Answer> queue_for_sql(async::Task<Answer> task) {
    return sql_requests_.run(after_earlier_requests(std::move(task)));
  }

  caf::result<Done> set_paused(const std::string& name, bool paused) {
    return on_rule<Done>(
        name, [&](auto& rule) { return requests_.run(done(calls::set_paused(rule, paused))); });
  }

  caf::result<LetterCounts> remedy(const std::string& name, calls::Remedy how) {
    return accept<LetterCounts>(
        [&](auto& jobs) { return queue_parts(calls::work_on_all(jobs, name, how)); });
  }

  caf::result<LetterCounts> remedy(const std::vector<std::string>& letters, calls::Remedy how) {
    return accept<LetterCounts>(
        [&](auto& jobs) { return queue_parts(calls::work_on_listed(jobs, letters, how)); });
  }

  async::Task<LetterCounts> queue_parts(calls::LetterWork work) {
    calls::LetterWork queued{requests_.run(std::move(work.in_redis))};
    if (work.in_sql) {
      queued.in_sql.emplace(queue_for_sql(std::move(*work.in_sql)));
    }
    return calls::carry_out(std::move(queued));
  }

  static async::Task<PendingTimer> as_set(RuleContext& rule, TimerRequest request,
                                          async::Future<Dues> future) {
    const auto dues = co_await future;
    co_return pending(rule, request.id, calls::timer_as_set(request, dues.front()));
  }

  RequestQueue requests_{scope()};
  RequestQueue sql_requests_{scope()};
};

}  // namespace

TimersHandle spawn_timers(caf::actor_system& system, Services& services) {
  return actors::spawn<TimersState>(system, "TimersHandle", services);
}

}  // namespace ticktally::handles
