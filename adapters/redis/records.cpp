#include "adapters/redis/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ticktally/error.hpp>

#include "core/text/number.hpp"

namespace ticktally::redis {
namespace {

constexpr unsigned more = 0x80;

void put_number(std::string& out, std::uint64_t number) {
  for (; number >= more; number >>= 7U) {
    out += static_cast<char>(number | more);
  }
  out += static_cast<char>(number);
}

void put_time(std::string& out, Time time) {
  put_number(out, static_cast<std::uint64_t>(time.time_since_epoch().count()));
}

void put_bytes(std::string& out, std::string_view bytes) {
  put_number(out, bytes.size());
  out += bytes;
}

void put_value(std::string& out, const Value& value) {
  put_number(out, static_cast<std::uint64_t>(value.kind));
  put_bytes(out, value.bytes);
}

/// Which of a record's optional fields follow, and its switches.
enum Flag : unsigned {
  has_date = 1,
  has_zone = 2,
  has_repeat = 4,
  has_from = 8,
  has_until = 16,
  is_fixed = 32,
  has_step_state = 64,
  has_years = 1,
  is_revived = 2,
  is_cancelled = 4,
  has_action = 8,
  carries_zone = 16,
  has_reached = 32,
};

unsigned flag_if(bool condition, Flag flag) {
  return condition ? flag : 0U;
}

/// As YYYYMMDD.
void put_date(std::string& out, Date date) {
  put_number(out, static_cast<unsigned>(int{date.year()}) * 10000 + unsigned{date.month()} * 100 +
                      unsigned{date.day()});
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      number |= std::uint64_t{byte & (more - 1)} << shift;
      if (byte < more) {
        return number;
      }
    }
    damaged();
  }

  Time time() { return Time{Duration{static_cast<std::int64_t>(number())}}; }
  std::string bytes() { return std::string{take(number())}; }

  Value value() {
    const auto kind = number();
    if (kind > static_cast<std::uint64_t>(Value::Kind::dump)) {
      damaged();
    }
    return {static_cast<Value::Kind>(kind), bytes()};
  }

  Date date() {
    const auto stored = number();
    const auto digits = static_cast<int>(stored % 100'000'000);
    const Date day = std::chrono::year{digits / 10000} / (digits / 100 % 100) / (digits % 100);
    if (stored >= 100'000'000 || !day.ok()) {
      damaged();
    }
    return day;
  }

  Occurrence occurrence() {
    Occurrence occurrence{bytes(), time(), value(), static_cast<int>(number())};
    const auto flags = number();
    occurrence.revived = (flags & is_revived) != 0;
    if ((flags & has_years) != 0) {
      occurrence.years = static_cast<int>(number());
    }
    occurrence.cancelled = (flags & is_cancelled) != 0;
    occurrence.action = (flags & has_action) != 0 ? bytes() : "";
    occurrence.zone = (flags & carries_zone) != 0 ? bytes() : "";
    occurrence.reached = (flags & has_reached) != 0 ? bytes() : "";
    return occurrence;
  }

 private:
  [[noreturn]] static void damaged() {
    throw Error{Fault::conflict, "a record in Redis is damaged"};
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) {
      damaged();
    }
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

std::string encode_timer(const Timer& timer) {
  if (timer.damaged) {
    return *timer.damaged;
  }
  const auto& timing = timer.timing;
  std::string record;
  put_number(record,
             flag_if(timing.date.has_value(), has_date) | flag_if(!timing.zone.empty(), has_zone) |
                 flag_if(!timing.repeat.empty(), has_repeat) |
                 flag_if(timing.from.has_value(), has_from) |
                 flag_if(timing.until.has_value(), has_until) | flag_if(timer.fixed, is_fixed) |
                 flag_if(!timer.steps.empty(), has_step_state));
  if (timing.date) {
    put_date(record, *timing.date);
  } else {
    put_time(record, timing.anchor);
  }
  for (const auto* text : {&timing.zone, &timing.repeat}) {
    if (!text->empty()) {
      put_bytes(record, *text);
    }
  }
  for (const auto& bound : {timing.from, timing.until}) {
    if (bound) {
      put_time(record, *bound);
    }
  }
  put_value(record, timer.value);
  if (!timer.steps.empty()) {
    put_time(record, timer.due);
    put_number(record, timer.steps.ending ? 1 : 0);
    for (const auto& [action, occurrence] : timer.steps.next) {
      put_bytes(record, action);
      put_time(record, occurrence);
    }
  }
  return record;
}

Timer decode_timer(std::string_view record, Time score) {
  Reader reader{record};
  const auto has = [flags = reader.number()](Flag flag) { return (flags & flag) != 0; };
  Timer timer{.due = score, .fixed = has(is_fixed)};
  auto& timing = timer.timing;
  if (has(has_date)) {
    timing.date = reader.date();
  } else {
    timing.anchor = reader.time();
  }
  timing.zone = has(has_zone) ? reader.bytes() : "";
  timing.repeat = has(has_repeat) ? reader.bytes() : "";
  timing.from = has(has_from) ? std::optional{reader.time()} : std::nullopt;
  timing.until = has(has_until) ? std::optional{reader.time()} : std::nullopt;
  timer.value = reader.value();
  if (has(has_step_state)) {
    timer.due = reader.time();
    timer.steps.wake = score != timer.due ? std::optional{score} : std::nullopt;
    timer.steps.ending = reader.number() == 1;
    while (!reader.done()) {
      auto action = reader.bytes();
      timer.steps.next.emplace_back(std::move(action), reader.time());
    }
  }
  return timer;
}

void append_occurrence(std::string& entry, const Occurrence& occurrence) {
  put_bytes(entry, occurrence.id);
  put_time(entry, occurrence.due);
  put_value(entry, occurrence.value);
  put_number(entry, static_cast<std::uint64_t>(occurrence.failures));
  put_number(entry, flag_if(occurrence.years.has_value(), has_years) |
                        flag_if(occurrence.revived, is_revived) |
                        flag_if(occurrence.cancelled, is_cancelled) |
                        flag_if(!occurrence.action.empty(), has_action) |
                        flag_if(!occurrence.zone.empty(), carries_zone) |
                        flag_if(!occurrence.reached.empty(), has_reached));
  if (occurrence.years) {
    put_number(entry, static_cast<std::uint64_t>(*occurrence.years));
  }
  for (const auto* text : {&occurrence.action, &occurrence.zone, &occurrence.reached}) {
    if (!text->empty()) {
      put_bytes(entry, *text);
    }
  }
}

std::vector<Occurrence> decode_occurrences(std::string_view entry) {
  std::vector<Occurrence> occurrences;
  for (Reader reader{entry}; !reader.done();) {
    occurrences.push_back(reader.occurrence());
  }
  return occurrences;
}

std::string encode_letter(const DeadLetter& letter) {
  std::string record;
  put_bytes(record, letter.reason);
  append_occurrence(record, letter.occurrence);
  return record;
}

DeadLetter decode_letter(std::string_view letter) {
  Reader reader{letter};
  auto reason = reader.bytes();
  return {reader.occurrence(), std::move(reason)};
}

void append_to_journal(std::string& record, std::string_view id, EventPosition position) {
  put_bytes(record, id);
  put_number(record, position);
}

std::vector<Journal::Entry> decode_journal(std::string_view record) {
  std::vector<Journal::Entry> entries;
  for (Reader reader{record}; !reader.done();) {
    entries.push_back({reader.bytes(), reader.number()});
  }
  return entries;
}

std::string entry_name(std::string_view id, Time due, std::string_view action) {
  return fmt::format("{}:{}:{}{}{}", id.size(), id, due.time_since_epoch().count(),
                     action.empty() ? "" : ":", action);
}

std::string entry_name(const Occurrence& occurrence) {
  return entry_name(occurrence.id, occurrence.due, occurrence.action);
}

std::string date_mark(std::string_view id, Date date) {
  return fmt::format("{}:{}:--{}-{}", id.size(), id, unsigned{date.month()}, unsigned{date.day()});
}

bool is_batch_name(std::string_view name) {
  return name.find(':') == std::string_view::npos;
}

Occurrence occurrence_named(std::string_view name) {
  const auto start = name.find(':') + 1;
  const auto size = parse_integer<std::size_t>(name.substr(0, start - 1));
  if (start == 0 || !size || *size >= name.size() - start) {
    return {std::string{name}};
  }
  const auto rest = name.substr(start + *size + 1);
  const auto due = rest.substr(0, rest.find(':'));
  return {.id = std::string{name.substr(start, *size)},
          .due = Time{Duration{parse_integer<std::int64_t>(due).value_or(0)}},
          .action = std::string{rest.substr(std::min(due.size() + 1, rest.size()))}};
}

}  // namespace ticktally::redis
