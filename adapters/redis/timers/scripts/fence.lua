-- Makes a partition refuse commits from other epochs, and so from the rule's earlier owners.
-- KEYS: a partition. ARGV: the new owner's epoch.
-- Returns the highest epoch that the partition has seen, how many keys have spilled events, and the
-- mark before which the journal has been trimmed.
local epoch, spill_epoch = unpack(redis.call('HMGET', meta, 'epoch', 'spill_epoch'))
if tonumber(ARGV[1]) > (tonumber(epoch) or 0) then
  past_maxmemory(meta)
  if spill_epoch ~= epoch then
    redis.call('UNLINK', spill, journal) -- An owner of release 0.1.0 has gone past them.
  end
  epoch = ARGV[1]
  redis.call('HSET', meta, 'epoch', epoch, 'spill_epoch', epoch)
end
return {epoch, redis.call('HLEN', spill), redis.call('HGET', meta, 'trimmed')}
