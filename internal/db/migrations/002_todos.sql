-- "deadline", "series" and "slot" are wall-clock times in "zone", such as
-- 2030-03-04 or 2030-03-04 09:00. "due" is the instant that the todo becomes
-- overdue, or the largest integer if it never does. Priority 0 is high.
CREATE TABLE todos (
    owner     TEXT NOT NULL,
    id        BIGINT NOT NULL,
    uid       TEXT NOT NULL,
    content   TEXT NOT NULL,
    priority  BIGINT NOT NULL,
    deadline  TEXT NOT NULL,
    zone      TEXT NOT NULL,
    due       BIGINT NOT NULL,
    repeat    TEXT NOT NULL,
    series    TEXT NOT NULL,
    slot      TEXT NOT NULL,
    created   BIGINT NOT NULL,
    done      BOOLEAN NOT NULL,
    completed BIGINT NOT NULL,
    PRIMARY KEY (owner, id),
    UNIQUE (owner, uid)
);
CREATE INDEX todos_in_order ON todos (owner, priority, due, id);
CREATE INDEX todos_by_status ON todos (owner, done, priority, due, id);
