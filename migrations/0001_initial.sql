-- One schema serves SQLite and PostgreSQL, so it keeps to TEXT and BIGINT.
-- Times are milliseconds since 1970 by the database's clock. Ids sort by age.
-- A `document` is JSON that only the service reads.

-- A single row.
CREATE TABLE deployment (
    singleton BIGINT PRIMARY KEY,
    -- Also written to the file store; `paired` is 1 once it has been.
    id TEXT NOT NULL,
    paired BIGINT NOT NULL,
    -- Rises whenever an id or alias stops meaning what it meant.
    revision BIGINT NOT NULL
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    vocab_id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    document TEXT NOT NULL,
    memory BIGINT NOT NULL,
    idempotency_key TEXT UNIQUE,
    fingerprint TEXT,
    -- Rises with every claim, and fences off the worker of an earlier one.
    attempt BIGINT NOT NULL DEFAULT 0,
    deaths BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT,
    progress TEXT,
    error TEXT,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    finished_at BIGINT
);
CREATE INDEX jobs_by_state ON jobs (state, id);

CREATE TABLE vocabularies (
    id TEXT PRIMARY KEY,
    document TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE aliases (
    name TEXT PRIMARY KEY,
    vocab_id TEXT NOT NULL REFERENCES vocabularies (id),
    position TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX aliases_by_vocabulary ON aliases (vocab_id);

CREATE TABLE datasets (
    id TEXT PRIMARY KEY,
    name TEXT,
    created_at BIGINT NOT NULL
);

CREATE TABLE parts (
    dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- 0 for a part without rows, which fits any dataset.
    dim BIGINT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (dataset_id, name)
);

-- Which vocabulary (built or being built) or dataset needs which stored file.
-- A file may have several holders, and is removed when it has none.
CREATE TABLE holds (
    owner TEXT NOT NULL,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    file TEXT NOT NULL,
    PRIMARY KEY (owner, role, name)
);
CREATE INDEX holds_by_file ON holds (file);
