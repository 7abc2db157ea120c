-- "subject" is who the member is at a single sign-on provider, or empty.
-- "name_freed" lets someone else have a revoked member's name.
ALTER TABLE members ADD COLUMN subject TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN name_freed BOOLEAN NOT NULL DEFAULT FALSE;

-- A client that has registered itself. "metadata" is JSON.
CREATE TABLE oauth_clients (
    id       TEXT PRIMARY KEY,
    metadata TEXT NOT NULL,
    used     BOOLEAN NOT NULL,
    expires  BIGINT NOT NULL
);

-- One consent of a person to a client. "generation" counts the renewals of its
-- tokens: it is 0 until the code has been exchanged. "renewed" is the time of the last.
CREATE TABLE connections (
    id          TEXT PRIMARY KEY,
    owner       TEXT NOT NULL,
    client      TEXT NOT NULL,
    client_name TEXT NOT NULL,
    resource    TEXT NOT NULL,
    redirect    TEXT NOT NULL,
    challenge   TEXT NOT NULL,
    generation  BIGINT NOT NULL,
    created     BIGINT NOT NULL,
    renewed     BIGINT NOT NULL,
    expires     BIGINT NOT NULL
);
CREATE INDEX connections_by_owner ON connections (owner, renewed);

-- The hashes of a connection's secrets. "kind" is code, refresh or access.
CREATE TABLE connection_secrets (
    hash       TEXT PRIMARY KEY,
    connection TEXT NOT NULL,
    kind       TEXT NOT NULL,
    generation BIGINT NOT NULL,
    expires    BIGINT NOT NULL
);
CREATE INDEX connection_secrets_by_connection ON connection_secrets (connection);
CREATE INDEX connection_secrets_by_kind ON connection_secrets (kind, expires);
