-- "tags" are joined by commas.
CREATE TABLE notes (
    created BIGINT NOT NULL,
    owner   TEXT NOT NULL,
    id      BIGINT NOT NULL,
    uid     TEXT NOT NULL,
    updated BIGINT NOT NULL,
    tags    TEXT NOT NULL,
    content TEXT NOT NULL,
    grams   INTEGER[],
    PRIMARY KEY (owner, created),
    UNIQUE (owner, id),
    UNIQUE (owner, uid)
);
CREATE INDEX notes_by_gram ON notes USING gin (grams) WITH (gin_pending_list_limit = 256);
