#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <ticktally/config.hpp>

#include "core/async/future.hpp"
#include "core/counters/batch.hpp"
#include "core/counters/field_count.hpp"
#include "core/counters/triggers.hpp"

namespace ticktally::sql {

/// One part of a sealed batch.
struct Part {
  std::string counter;
  Batch batch;
  int index = 0;
  /// Each field once.
  std::vector<Increment> increments;
  /// Asked on a database thread before any row is locked: does Redis still hold the batch? May
  /// throw.
  std::function<bool()> still_sealed;
};

/// What a transaction has put into the outbox.
struct Fired {
  std::size_t firings = 0;
  /// Values that one jump has passed beyond the limit, and rows whose id no timer can have.
  std::size_t skipped = 0;
};

struct Applied {
  enum class Kind {
    committed,
    already_in,  ///< The ledger has this part.
    withdrawn,   ///< Redis no longer holds the batch, so nothing was written.
  };

  Kind kind = Kind::committed;
  std::size_t counted = 0;
  std::size_t parked = 0;
  /// The batch came back in a rollback of Redis, so all of the part was parked.
  bool rolled_back = false;
  /// Fields whose rows are locked. They are put aside, for `Database::resume`.
  std::size_t waiting = 0;
  /// Fields without a row, under `missing_rows: drop`.
  std::size_t dropped = 0;
  Fired fired;
};

struct Resumed {
  Applied applied;
  /// Where to go on. Empty if no more are put aside.
  std::string next;
};

/// What the ledger holds of one batch.
struct Progress {
  std::string token;
  int parts = 0;
  std::set<int> applied;
};

/// Rows, dead letters and ledger at one moment.
struct Reading {
  using Count = FieldCount;

  /// For each field that was asked for. `pending` has only what is put aside.
  std::vector<Count> counts;
  /// By id, those of the batches asked for that have a header.
  std::map<std::string, Progress> batches;
};

struct TopQuery {
  std::string column;
  std::string bucket;
  std::size_t most = 0;
};

struct Top {
  struct Row {
    std::string id;
    Figure stored;
  };

  ColumnType type;
  std::vector<Row> rows;
};

/// A row of `ticktally_dead`.
struct Parked {
  std::string letter;
  Increment increment;
  std::string reason;
  Time created;
  /// It came back in a rollback of Redis, and may have been counted before.
  bool outside_totals = false;
  /// Changes whenever the value does. Empty at first.
  std::string version;
};

/// Asks for the letters after this time and letter id, in that order.
struct LetterQuery {
  Time after;
  std::string after_letter;
  std::size_t most = 0;
  /// If it is set, only the letters of this field.
  std::optional<std::string> field;
  /// If it is set, only the letters that were parked by then.
  std::optional<Time> until;
};

/// What has become of some letters that were to be retried or dropped.
struct Remedied {
  std::size_t done = 0;
  /// Letters with `outside_totals` in a retry of all, and listed letters that no longer exist.
  std::size_t passed_over = 0;
  /// They still cannot be counted. `reason` is that of the last.
  std::size_t parked = 0;
  std::string reason;
  /// Asks for the letters that follow, if there may be any.
  std::optional<LetterQuery> next;
};

struct LetterTotals {
  std::int64_t count = 0;
  /// When the oldest was parked, if there is one.
  Time oldest;
};

/// The counters' tables and the engine's own, on up to `database.connections` threads.
/// Thread-safe. A future fails with `Fault::unavailable` for an outage, a timeout or a deadlock,
/// and with `Fault::conflict` for a table that is missing, cannot be used or has a newer format.
class Database {
 public:
  /// Does not connect.
  explicit Database(const Config& config);
  ~Database();

  /// Takes these counters' settings for the calls from now on. The calls name a counter by its
  /// stored name, and may go on naming one that is no longer among these.
  void set_counters(const decltype(Config::counters)& counters);

  /// Creates the engine's tables if they are absent, and inspects the counter's.
  async::Future<async::Done> prepare(const std::string& counter);

  /// In one transaction, enters the part in the ledger, adds what can be added, puts aside what
  /// belongs to a locked row, and parks the rest. Safe to repeat, also after a failure that left
  /// the outcome unknown.
  async::Future<Applied> apply(Part part);

  /// Tries again some of the fields that are put aside, in one transaction. `after` is empty, or
  /// the `next` of the call before.
  async::Future<Resumed> resume(const std::string& counter, std::string after);

  /// Reads in one statement. A field is any bytes: one that can name no row has none.
  async::Future<Reading> read(const std::string& counter, std::vector<std::string> fields,
                              std::vector<std::string> batches);

  /// The rows with the highest values in a column, or the lowest for a `min`.
  async::Future<Top> top(const std::string& counter, TopQuery query);

  async::Future<std::vector<Parked>> letters(const std::string& counter, LetterQuery query);

  /// Creates no table.
  async::Future<LetterTotals> letter_totals(const std::string& counter);

  /// Deletes a letter and adds it to its row, in one transaction. False if there is no such letter.
  /// If it still cannot be counted it stays, with the new reason, and the future fails with that
  /// as `Fault::conflict`.
  async::Future<bool> retry(const std::string& counter, std::string letter);
  async::Future<bool> drop(const std::string& counter, std::string letter);

  /// These two take the letters that the query finds, in one transaction.
  async::Future<Remedied> retry_some(const std::string& counter, LetterQuery query);
  async::Future<Remedied> drop_some(const std::string& counter, LetterQuery query);

  /// These two take the letters with these names, even those outside the totals, in one
  /// transaction.
  async::Future<Remedied> retry_listed(const std::string& counter, std::set<std::string> letters);
  async::Future<Remedied> drop_listed(const std::string& counter, std::set<std::string> letters);

  /// The oldest firings in the outbox that come after `after`, by time and name.
  async::Future<std::vector<Firing>> firings(const std::string& counter, Firing after,
                                             std::size_t most);
  async::Future<async::Done> forget_firings(const std::string& counter,
                                            std::vector<std::string> names);

  /// Deletes some of the ledger's batches that are over seven days old, but none of `kept`.
  /// Says whether there are more to delete.
  async::Future<bool> prune(const std::string& counter, std::vector<std::string> kept);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

/// The statements that create the engine's tables in the kind of database that `url` names.
std::string schema(const std::string& url, bool with_triggers = false);

/// A cell of a query's result, as text; none for NULL. Dates and times are in ISO form.
using Cell = std::optional<std::string>;

/// Runs a user's query on this thread, read-only, and hands over the column names and then each row
/// as it comes, so that memory stays flat.
/// @throws Error
void query(const std::string& url, const std::string& text,
           const std::function<void(std::vector<Cell>)>& row);

}  // namespace ticktally::sql
