-- "created" is unique and is also the row id of note_grams, so that the index
-- yields matches newest first. "tags" are joined by commas.
CREATE TABLE notes (
    created INTEGER PRIMARY KEY,
    owner   TEXT NOT NULL,
    id      BIGINT NOT NULL,
    uid     TEXT NOT NULL,
    updated BIGINT NOT NULL,
    tags    TEXT NOT NULL,
    content TEXT NOT NULL,
    UNIQUE (owner, id),
    UNIQUE (owner, uid)
);
CREATE INDEX notes_by_time ON notes (owner, created);

CREATE VIRTUAL TABLE note_grams USING fts5 (grams, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
