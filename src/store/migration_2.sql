-- Format 1 to format 2. A new store is created by schema.sql and then migrated.

-- Where the store was last opened (see identity.c), and scratch space for lw_store_probe_write.
ALTER TABLE station ADD COLUMN machine TEXT;
ALTER TABLE station ADD COLUMN path TEXT;
ALTER TABLE station ADD COLUMN file TEXT;
ALTER TABLE station ADD COLUMN probe BLOB;

ALTER TABLE files ADD COLUMN skipped INTEGER NOT NULL DEFAULT 0;

CREATE TABLE inbox (
    message INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    source TEXT NOT NULL,
    output TEXT NOT NULL,
    recipe TEXT NOT NULL,
    retained INTEGER NOT NULL,
    too_large INTEGER NOT NULL,
    content BLOB NOT NULL
);

-- AUTOINCREMENT: outputs keep their position as a delivery number, so none may be reused.
CREATE TABLE outbox (
    delivery INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    output TEXT NOT NULL,
    recipe TEXT NOT NULL,
    verdicts TEXT NOT NULL
);
CREATE INDEX by_output ON outbox (output);

-- Format 1 did not record its MQTT topic filter, so a used store is assumed to have the default.
CREATE TABLE subscriptions (filter TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO subscriptions SELECT 'linewise/in/#'
WHERE EXISTS (SELECT 1 FROM changes) OR EXISTS (SELECT 1 FROM records);

PRAGMA user_version = 2;
