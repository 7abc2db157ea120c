-- A listing shows first words without reading whole conversations. Older rows get theirs when next saved.
ALTER TABLE conversations ADD COLUMN title TEXT NOT NULL DEFAULT '';
