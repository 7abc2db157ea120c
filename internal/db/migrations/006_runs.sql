-- The workflow engine keeps each step. This is what people and workers look a
-- run up by. "scope" names the config that it belongs to, "process" who is
-- running it, and "wake" when to go on by itself (0 for never). "spec" and
-- "state" are JSON.
CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    owner    TEXT NOT NULL,
    scope    TEXT NOT NULL,
    workflow TEXT NOT NULL,
    status   TEXT NOT NULL,
    process  TEXT NOT NULL,
    wake     BIGINT NOT NULL,
    announce BOOLEAN NOT NULL,
    created  BIGINT NOT NULL,
    updated  BIGINT NOT NULL,
    state    TEXT NOT NULL,
    spec     TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (created);
CREATE INDEX runs_running ON runs (scope, created) WHERE status = 'running';
CREATE INDEX runs_waking ON runs (scope, wake) WHERE wake > 0;
CREATE INDEX runs_to_announce ON runs (scope) WHERE announce;

-- When each schedule, as it is now written, was first seen.
CREATE TABLE schedules (
    scope    TEXT NOT NULL,
    workflow TEXT NOT NULL,
    rule     TEXT NOT NULL,
    since    BIGINT NOT NULL,
    PRIMARY KEY (scope, workflow)
);

-- "remind" is the instant of "remind_at", a wall-clock time, or 0.
ALTER TABLE todos ADD COLUMN remind_at TEXT NOT NULL DEFAULT '';
ALTER TABLE todos ADD COLUMN remind BIGINT NOT NULL DEFAULT 0;
CREATE INDEX todos_to_remind ON todos (remind) WHERE remind > 0 AND NOT done;
