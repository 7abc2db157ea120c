-- A form that the console has acted on, so that it acts once. "outcome" is JSON, or
-- empty while it acts.
CREATE TABLE form_posts (
    key     TEXT PRIMARY KEY,
    owner   TEXT NOT NULL,
    expires BIGINT NOT NULL,
    outcome TEXT NOT NULL
);

-- What a run is doing, as JSON, once that has taken a while.
ALTER TABLE runs ADD COLUMN doing TEXT NOT NULL DEFAULT '';
