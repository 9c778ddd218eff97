-- The idempotency keys of imported vocabularies, collections and datasets. A job has its key in `jobs`.
-- Exactly one of the three ids is set, and a key is deleted with its resource, by older nodes too.
CREATE TABLE idempotency_keys (
    kind TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    vocab_id TEXT UNIQUE REFERENCES vocabularies (id) ON DELETE CASCADE,
    collection_id TEXT UNIQUE REFERENCES collections (id) ON DELETE CASCADE,
    dataset_id TEXT UNIQUE REFERENCES datasets (id) ON DELETE CASCADE,
    PRIMARY KEY (kind, idempotency_key)
);
