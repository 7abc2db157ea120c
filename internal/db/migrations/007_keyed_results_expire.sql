-- "at" is when a key was stored, or 0 if it is kept until whatever it belongs to
-- goes: a run's record of a change that has begun, or a todo's delivered reminder.
ALTER TABLE keyed_results ADD COLUMN at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX keyed_results_by_time ON keyed_results (at) WHERE at > 0;

-- A run's id has 18 characters.
DELETE FROM keyed_results
WHERE key LIKE 'run-%/%' AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = substr(key, 1, 18))
   OR key LIKE 'began run-%/%' AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = substr(key, 7, 18));

UPDATE keyed_results SET at = COALESCE((SELECT MAX(audit.at) FROM audit), 1)
WHERE key NOT LIKE 'began %' AND key NOT LIKE 'reminder %';
