-- The grams of a block of the log's rows. "rowid" is the block's number, as in SQLite.
CREATE TABLE audit_grams (
    rowid BIGINT PRIMARY KEY,
    grams INTEGER[] NOT NULL
);
CREATE INDEX audit_by_gram ON audit_grams USING gin (grams) WITH (gin_pending_list_limit = 256);
