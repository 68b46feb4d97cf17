// What a host needs to run the engine: dead letters, previews, the status, the log and its end.

#include <boost/test/unit_test.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <future>
#include <map>

#include "tests/runtime/host.hpp"

namespace ticktally::test {
namespace {

using namespace std::chrono_literals;

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

template <class Inspector, class Message>
bool save_or_load(Inspector& inspector, Message& message) {
#if CAF_VERSION_MAJOR >= 1
  return inspector.apply(message);
#else
  return !inspector(message);
#endif
}

struct Operated : Host {
  /// A handler that answers the first attempt at each event with `error`, and accepts the others.
  Handler answering(const caf::error& error) {
    const auto behave = [](Handler::pointer, Inbox* events, const caf::error& first) {
      return Handler::behavior_type{[=](const Event& event) -> caf::result<void> {
        events->add(event);
        return event.attempt == 1 ? caf::result<void>{first} : caf::result<void>{caf::unit};
      }};
    };
    return handlers.emplace_back(system.spawn(behave, &inbox, error));
  }

  void set_due(const Engine& engine, const std::string& id) {
    ask<PendingTimer>(engine.timers(), SetTimer{"trial", {.id = id, .in = 1ms, .data = "19.90"}});
  }

  std::vector<Letter> wait_for_letters(const Engine& engine, std::size_t count) {
    const auto letters = [&] { return ask<LetterPage>(engine.timers(), ListLetters{}).letters; };
    wait_for("dead letters", [&] { return letters().size() == count; });
    return letters();
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(operations_test, Operated)

BOOST_AUTO_TEST_CASE(a_rejected_event_is_a_letter_at_once_which_the_host_lists_retries_and_drops) {
  const Engine engine{system, config, {{"expiry", answering(reject_event("no such account"))}}};
  set_due(engine, "1");
  set_due(engine, "2");
  const auto letters = wait_for_letters(engine, 2);
  BOOST_TEST(inbox.events().size() == 2U);
  BOOST_TEST(letters[0].reason == "no such account");
  BOOST_TEST(letters[0].timer.value().attempts == 1);
  BOOST_TEST(letters[0].timer.value().data == "19.90");
  BOOST_TEST(ask<LetterPage>(engine.timers(), ListLetters{"trial", "2"}).letters.size() == 1U);

  const DropSomeLetters drop{{letters[0].letter, "t.trial.0.gone", "t.unknown.0.x"}};
  const auto dropped = ask<LetterCounts>(engine.timers(), drop);
  BOOST_TEST(dropped.done == 1U);
  BOOST_TEST(dropped.passed_over == 2U);
  BOOST_TEST(ask<LetterCounts>(engine.timers(), RetrySomeLetters{{letters[1].letter}}).done == 1U);
  BOOST_TEST(inbox.wait_for_events(3).back().id == letters[1].id.value());
  BOOST_TEST(refused<LetterCounts>(engine.timers(), DropSomeLetters{std::vector<std::string>(1001)},
                                   Fault::too_large, "1000 letters"));
}

BOOST_AUTO_TEST_CASE(a_counters_letter_has_its_amount_and_stays_parked_while_it_has_no_row) {
  const SqlServer database{Dialect::sqlite};
  add_likes(database);
  config.counters["likes"].missing_rows = MissingRows::park;
  config.counters["likes"].flush_every = 100ms;
  const Engine engine{system, config, {{"expiry", handler(inbox)}}};
  ask<Done>(engine.counters(), AddStep{"likes", "7", 3});
  const auto letter = wait_for_letters(engine, 1).front();
  BOOST_TEST(letter.counter.value().value == "3");
  const auto counts = ask<LetterCounts>(engine.timers(), RetrySomeLetters{{letter.letter}});
  BOOST_TEST(counts.parked == 1U);
  BOOST_TEST(!counts.reason.empty());
  BOOST_TEST(ask<EngineStatus>(engine.handle(), GetStatus{}).counters.at(0).dead.value() == 1);
}

BOOST_AUTO_TEST_CASE(listed_letters_of_a_counter_are_settled_together_and_hold_up_no_timer) {
  SqlServer database{Dialect::postgres};
  add_likes(database);
  config.counters["likes"].missing_rows = MissingRows::park;
  config.counters["likes"].flush_every = 100ms;
  const Engine engine{system, config, {{"expiry", handler(inbox)}}};
  for (const auto* id : {"a", "b", "c", "d"}) {
    ask<Done>(engine.counters(), AddStep{"likes", id, 3});
  }
  std::map<std::string, std::string> letter_of;
  for (const auto& letter : wait_for_letters(engine, 4)) {
    letter_of[letter.id.value()] = letter.letter;
  }
  database.query("INSERT INTO likes (id, total) VALUES ('a', 0), ('b', 0), ('d', 0)");

  auto holder = database.connect();
  holder.query("BEGIN; LOCK TABLE ticktally_dead");
  const RetrySomeLetters retry{{letter_of["a"], letter_of["b"], letter_of["c"], "c.likes.gone"}};
  caf::scoped_actor sender{system};
  auto retrying = compat::request(*sender, engine.timers(), patience, retry);
  // Had the timer waited for the retry, the retry would have failed for the lock by now.
  set_due(engine, "1");
  holder.query("COMMIT");
  std::move(retrying).receive(
      [](const LetterCounts& counts) {
        BOOST_TEST(counts.done == 2U);
        BOOST_TEST(counts.parked == 1U);
        BOOST_TEST(counts.passed_over == 1U);
      },
      [](const caf::error& error) { BOOST_ERROR(from_caf_error(error).what()); });
  BOOST_TEST(database.value("SELECT sum(total) || ' in ' || count(DISTINCT xmin::text) FROM likes "
                            "WHERE total > 0") == "6 in 1");

  const auto dropped =
      ask<LetterCounts>(engine.timers(), DropSomeLetters{{letter_of["a"], letter_of["c"]}});
  BOOST_TEST(dropped.done == 1U);
  BOOST_TEST(dropped.passed_over == 1U);
  BOOST_TEST(wait_for_letters(engine, 1).front().id.value() == "d");
}

BOOST_AUTO_TEST_CASE(again_in_ten_minutes_puts_off_that_event_and_no_other) {
  const Engine engine{system, config, {{"expiry", answering(try_again_in(10min, "not yet"))}}};
  for (int id = 0; id < 30; ++id) {
    set_due(engine, std::to_string(id));
  }
  inbox.wait_for_events(30);
  WaitingDelivery waiting;
  wait_for("the attempt to be recorded", [&] {
    waiting = ask<TimerHistory>(engine.timers(), GetHistory{"trial", "0"}).waiting.at(0);
    return waiting.attempts == 1 && waiting.next;
  });
  BOOST_TEST(waiting.reason == "not yet");
  BOOST_TEST((waiting.next >= waiting.due + 10min && waiting.next < waiting.due + 12min));
  BOOST_TEST(inbox.events().size() == 30U);
}

BOOST_AUTO_TEST_CASE(a_timer_has_its_calendar_and_a_preview) {
  const ScratchFolder folder;
  config.mail = {.url = "maildir:" + folder.path().string(), .from = "team@example.com"};
  config.timers["trial"].action =
      MailAction{.to = "{{id}}", .subject = "Hi {{data.name}}", .text = "{{data.more}}"};
  const Engine engine{system, config};
  const Date date = std::chrono::year{1990} / 3 / 14;
  const NewTimer given{.id = "staff@example.com",
                       .date = date,
                       .data = R"({"name":"Team"})",
                       .zone = "Asia/Tokyo",
                       .repeat = "yearly"};
  ask<Done>(engine.timers(), PauseRule{"trial"});
  ask<PendingTimer>(engine.timers(), SetTimer{"trial", given});
  const auto timer = ask<PendingTimer>(engine.timers(), GetTimer{"trial", given.id});
  BOOST_TEST((timer.date == date && !timer.at && !timer.until));
  BOOST_TEST(timer.zone == "Asia/Tokyo");
  BOOST_TEST(timer.repeat == "yearly");

  const auto preview = ask<TimerPreview>(engine.timers(), PreviewTimer{"trial", given.id});
  BOOST_TEST(preview.mail.value().subject == "Hi Team");
  BOOST_TEST(preview.event.years.value() > 30);
  BOOST_TEST(preview.warnings.at(0) == "{{data.more}} is empty");
  BOOST_TEST((preview.event.due == timer.due && preview.next.at(0).time == timer.due));
}

BOOST_AUTO_TEST_CASE(the_host_gets_the_status_the_metrics_and_the_readiness) {
  config.engine.log_level = LogLevel::off;
  const Engine engine{system, config, {{"expiry", handler(inbox)}}};
  ask<Done>(engine.handle(), CheckReady{});
  ask<Done>(engine.timers(), PauseRule{"trial"});
  const auto status = ask<EngineStatus>(engine.handle(), GetStatus{});
  BOOST_TEST(status.rules.at(0).paused);
  BOOST_TEST(status.findings.at(0).subject == "rule trial");
  BOOST_TEST(contains(ask<MetricsText>(engine.handle(), GetMetrics{}).text, "# TYPE ticktally_"));

  ask<Done>(engine.handle(), RestartActor{"root"});
  BOOST_TEST(engine.tree().restarts == 1U);
  BOOST_TEST(refused<Done>(engine.handle(), RestartActor{"x"}, Fault::not_found, "no actor"));
  redis.stop();
  BOOST_TEST(refused<Done>(engine.handle(), CheckReady{}, Fault::unavailable, ""));
}

BOOST_AUTO_TEST_CASE(the_host_takes_the_log_and_hears_of_the_end) {
  std::vector<LogRecord> lines;
  config.engine.log_level = LogLevel::info;
  config.engine.log_sink = [&](const LogRecord& line) { lines.push_back(line); };
  std::promise<caf::error> reason;
  {
    Engine engine{system, config, {{"expiry", handler(inbox)}}};
    engine.root()->attach_functor([&](const caf::error& error) { reason.set_value(error); });
    ask<Done>(engine.timers(), PauseRule{"trial"});
    engine.stop();
    BOOST_TEST((reason.get_future().get() == caf::exit_reason::user_shutdown));
  }
  const auto paused = std::ranges::find(lines, "paused", &LogRecord::text);
  BOOST_TEST_REQUIRE((paused != lines.end()));
  BOOST_TEST(paused->fields.at("rule") == "trial");
  BOOST_TEST(lines.back().text == "stopped");
}

BOOST_AUTO_TEST_CASE(actors_have_names_and_messages_can_be_printed_saved_and_loaded) {
  const Engine engine{system, config, {{"expiry", handler(inbox)}}};
  const auto name_of = [](const auto& actor) -> std::string {
    return dynamic_cast<caf::local_actor&>(*caf::actor_cast<caf::abstract_actor*>(actor)).name();
  };
  BOOST_TEST(name_of(engine.timers()) == "ticktally.TimersHandle");
  BOOST_TEST(name_of(engine.root()) == "ticktally.Supervisor");

  SetTimers saved{"trial", {{.id = "seven", .in = 90s, .date = std::chrono::year{1960} / 2 / 29}}};
  const auto text = caf::to_string(caf::make_message(saved));
  BOOST_TEST((contains(text, "seven") && contains(text, "90000")), text);
  SetTimers loaded;
  caf::binary_serializer::container_type bytes;
  caf::binary_serializer saver{system, bytes};
  TimerPreview preview{.event{.id = "inner"}};
  BOOST_TEST(save_or_load(saver, saved));
  BOOST_TEST(save_or_load(saver, preview));
  caf::binary_deserializer loader{system, bytes};
  preview = {};
  BOOST_TEST(save_or_load(loader, loaded));
  BOOST_TEST(save_or_load(loader, preview));
  BOOST_TEST(preview.event.id == "inner");
  const auto& timer = loaded.timers.at(0);
  BOOST_TEST(
      (timer.id == "seven" && timer.in == 90s && timer.date == saved.timers[0].date && !timer.at));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
