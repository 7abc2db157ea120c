-- The grams of a block of the log's rows. The row id is the block's number.
CREATE VIRTUAL TABLE audit_grams USING fts5 (grams, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
