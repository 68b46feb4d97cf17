std = "lua51"
max_line_length = 100
read_globals = {
  "redis", "KEYS", "ARGV", "cmsgpack",
  -- From adapters/redis/client/scripts/prelude.lua.
  "reply_budget", "now_ms", "write_all", "past_maxmemory",
}
files["**/prelude.lua"] = { unused = false }

-- From each job's prelude.
local of_a_partition = {
  "meta", "due", "timers", "states", "queue", "entries", "leases", "dead", "letters", "named",
  "spent", "marks", "letter_names", "history", "withdrawn", "spill", "journal",
  "earliest", "refuses", "read_all", "queue_length", "add_batched", "history_head", "write_history",
}
files["adapters/redis/timers"] = { read_globals = of_a_partition }
files["adapters/redis/deliveries"] = { read_globals = of_a_partition }
files["adapters/redis/deliveries/scripts"] = {
  read_globals = {
    "CANCELLED", "REVIVED", "OF_CANCELLED_TIMER", "has_flag", "with_flag", "number_bytes",
    "read_occurrence", "occurrence_bytes", "occurrence_of", "read_letter", "write_letter",
    "is_batch", "counted_size", "lease_of", "start_limit", "held_by_old_engine", "dequeue", "drop_cancelled",
    "split_batch", "tidy_empty_queue", "read_meta",
  },
}
files["adapters/redis/deliveries/history"] = {
  read_globals = { "first", "next", "read_record", "time_of" },
}
files["adapters/redis/counters"] = {
  read_globals = { "live", "sealed", "batch", "once", "fingerprints", "forget_keys", "negated",
    "move_keys", "require_master" },
}
