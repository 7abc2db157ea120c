-- "member" is the name of who asks. "rules", "approvers" and "answers" are JSON,
-- and "answered" says that the question needs no further answer.
ALTER TABLE approvals ADD COLUMN member TEXT NOT NULL DEFAULT 'owner';
ALTER TABLE approvals ADD COLUMN asked BIGINT NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN rules TEXT NOT NULL DEFAULT 'null';
ALTER TABLE approvals ADD COLUMN approvers TEXT NOT NULL DEFAULT 'null';
ALTER TABLE approvals ADD COLUMN answers TEXT NOT NULL DEFAULT 'null';
UPDATE approvals SET asked = expires - 3600000000;
UPDATE approvals SET member = (SELECT name FROM members WHERE members.owner = approvals.owner)
WHERE owner IN (SELECT owner FROM members);
UPDATE approvals SET answers = '[{"yes":false,"in_client":true}]' WHERE answered;
UPDATE approvals SET answers = '[{"yes":true,"in_client":true}]' WHERE granted;
ALTER TABLE approvals DROP COLUMN granted;

-- A question has one row, whose outcome follows its answers.
ALTER TABLE audit ADD COLUMN question TEXT;
CREATE UNIQUE INDEX audit_by_question ON audit (question) WHERE question IS NOT NULL;
CREATE INDEX audit_by_owner ON audit (owner, id, tool, outcome);
CREATE INDEX audit_by_tool ON audit (tool, id, outcome);
CREATE INDEX audit_by_outcome ON audit (outcome, id);
CREATE INDEX audit_reads ON audit (at, count) WHERE batched;

-- A shared change is a member's to something of the machine's owner, who has no
-- change of their own with its id and may undo it too.
ALTER TABLE journal ADD COLUMN shared BOOLEAN NOT NULL DEFAULT FALSE;
CREATE UNIQUE INDEX journal_shared ON journal (id) WHERE shared;

-- The hash of a member's sign-in key, or empty. A session's "token" may also be such
-- a hash, or "owner" for the machine's owner in person.
ALTER TABLE members ADD COLUMN sign_in_key TEXT NOT NULL DEFAULT '';

-- What all processes on the store have to agree on.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- What one call used of a rule's limit. "counter" stands for the rule and the caller,
-- and "total" adds up its "amount" and all earlier ones. Both are exact decimals.
CREATE TABLE limit_uses (
    counter TEXT NOT NULL,
    at      BIGINT NOT NULL,
    call    TEXT NOT NULL,
    amount  TEXT NOT NULL,
    total   TEXT NOT NULL,
    PRIMARY KEY (counter, at)
);
CREATE UNIQUE INDEX limit_uses_by_call ON limit_uses (call, counter);
CREATE INDEX limit_uses_by_time ON limit_uses (at);

-- The news that a question waits. "due" is when to try to send it again, or 0 once
-- it is sent or given up. "params" is JSON.
CREATE TABLE notices (
    key     TEXT PRIMARY KEY,
    scope   TEXT NOT NULL,
    created BIGINT NOT NULL,
    due     BIGINT NOT NULL,
    params  TEXT NOT NULL
);
CREATE INDEX notices_by_time ON notices (created);
CREATE INDEX notices_due ON notices (scope, due) WHERE due > 0;

CREATE INDEX runs_by_status ON runs (status, created);
