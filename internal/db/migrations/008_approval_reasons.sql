-- Why a hook, such as the guard, put the call to a person.
ALTER TABLE approvals ADD COLUMN reason TEXT NOT NULL DEFAULT '';
