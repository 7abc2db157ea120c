-- Times are Unix microseconds. The owner of the machine is the empty string.

-- The last id of each kind, so that none is used twice.
CREATE TABLE counters (
    owner TEXT NOT NULL,
    kind  TEXT NOT NULL,
    last  BIGINT NOT NULL,
    PRIMARY KEY (owner, kind)
);

-- A row is one change, or a batch of like reads: "calls" lists them as JSON,
-- and "at" is the time of the newest.
CREATE TABLE audit (
    id      SERIAL_KEY,
    owner   TEXT NOT NULL,
    via     TEXT NOT NULL,
    tool    TEXT NOT NULL,
    outcome TEXT NOT NULL,
    batched BOOLEAN NOT NULL,
    change  BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    count   BIGINT NOT NULL,
    calls   TEXT NOT NULL
);
CREATE INDEX audit_by_time ON audit (at, batched, count);

-- "undoes" is the id of the change that this one took back, or 0.
CREATE TABLE journal (
    owner   TEXT NOT NULL,
    id      BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    tool    TEXT NOT NULL,
    kind    TEXT NOT NULL,
    summary TEXT NOT NULL,
    host    TEXT NOT NULL,
    undoes  BIGINT NOT NULL,
    undone  BOOLEAN NOT NULL,
    before  BYTES,
    after   BYTES,
    PRIMARY KEY (owner, id)
);
CREATE INDEX journal_by_time ON journal (at);

-- The result of each call that carried a key.
CREATE TABLE keyed_results (
    owner  TEXT NOT NULL,
    key    TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (owner, key)
);

CREATE TABLE approvals (
    id          TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    owner       TEXT NOT NULL,
    via         TEXT NOT NULL,
    tool        TEXT NOT NULL,
    args        TEXT NOT NULL,
    expires     BIGINT NOT NULL,
    answered    BOOLEAN NOT NULL,
    granted     BOOLEAN NOT NULL
);
