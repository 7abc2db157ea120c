-- A member's id is the owner of their rows, and is never reused. "token" is a
-- hash, or empty once revoked. "tools" is JSON; "expires" is 0 for never.
CREATE TABLE members (
    owner     TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    token     TEXT NOT NULL,
    read_only BOOLEAN NOT NULL,
    tools     TEXT NOT NULL,
    zone      TEXT NOT NULL,
    issued    BIGINT NOT NULL,
    expires   BIGINT NOT NULL
);
CREATE UNIQUE INDEX members_by_name ON members (name) WHERE token <> '';

-- A browser's session, or a sign-in link, stands for a token. Both are hashes.
CREATE TABLE sessions (
    hash    TEXT PRIMARY KEY,
    token   TEXT NOT NULL,
    is_link BOOLEAN NOT NULL,
    expires BIGINT NOT NULL
);
