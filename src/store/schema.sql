CREATE TABLE station (name TEXT NOT NULL);
INSERT INTO station VALUES (lower(hex(randomblob(7))));

CREATE TABLE models (
    model INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    recipe TEXT NOT NULL COLLATE NOCASE,
    hash INTEGER NOT NULL,
    origin TEXT NOT NULL,
    comparison TEXT,
    file BLOB NOT NULL
);

CREATE TABLE changes (
    change INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    recipe TEXT NOT NULL COLLATE NOCASE,
    model INTEGER NOT NULL,
    action TEXT NOT NULL
);

CREATE TABLE records (
    record INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    recipe TEXT NOT NULL COLLATE NOCASE,
    id TEXT NOT NULL,
    attempt INTEGER,
    hash INTEGER,
    source TEXT NOT NULL,
    usable INTEGER NOT NULL,
    held INTEGER NOT NULL,
    sampled INTEGER NOT NULL,
    model INTEGER,
    doubt REAL,
    strange INTEGER,
    levels BLOB,
    label TEXT,
    answer TEXT NOT NULL,
    prediction AS (answer ->> '$[0].prediction'),
    verdict AS (answer ->> '$[0].verdict'),
    note AS (answer ->> '$[0].note')
);
CREATE INDEX repeats ON records (hash) WHERE hash IS NOT NULL;
CREATE INDEX by_id ON records (recipe, id);
CREATE INDEX by_recipe ON records (recipe);
CREATE INDEX by_model ON records (model) WHERE levels IS NOT NULL;
CREATE INDEX doubtful ON records (recipe, doubt) WHERE label IS NULL AND doubt > 0.05;
CREATE INDEX waiting ON records (recipe) WHERE label IS NULL AND sampled;
CREATE INDEX labelled_sample ON records (model) WHERE label IS NOT NULL AND sampled;
CREATE INDEX labelled ON records (recipe) WHERE label IS NOT NULL;

CREATE TABLE contents (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    is_table INTEGER NOT NULL,
    content BLOB NOT NULL
);

CREATE TABLE labels (
    record INTEGER NOT NULL,
    time REAL NOT NULL,
    label TEXT,
    source TEXT NOT NULL
);
CREATE INDEX by_record ON labels (record);

CREATE TABLE files (path TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
