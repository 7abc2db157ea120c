-- "body" is the assistant's own. "saved" also tells a writer whether another
-- has been there since.
CREATE TABLE conversations (
    id    TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    saved BIGINT NOT NULL,
    body  BYTES NOT NULL
);
CREATE INDEX conversations_by_age ON conversations (owner, saved);
