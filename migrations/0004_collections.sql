-- A collection's files are *packs*: the rows of some images and at most one segment, end to end.
-- `start` and `length` say where in its pack each is.

CREATE TABLE collections (
    id TEXT PRIMARY KEY,
    name TEXT,
    document TEXT NOT NULL,
    -- Null until a collection that trains its own words has rows.
    vocab_id TEXT REFERENCES vocabularies (id),
    -- Rises with every change to its images or segments.
    version BIGINT NOT NULL DEFAULT 0,
    -- No segment holds an image that was removed up to this version, and those removals are forgotten.
    purged BIGINT NOT NULL DEFAULT 0,
    images BIGINT NOT NULL DEFAULT 0,
    row_count BIGINT NOT NULL DEFAULT 0,
    removals BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL
);
CREATE INDEX collections_by_vocabulary ON collections (vocab_id);

CREATE TABLE images (
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- Tells this adding of the image from any other under its name.
    stamp BIGINT NOT NULL,
    row_count BIGINT NOT NULL,
    has_keypoints BIGINT NOT NULL,
    -- Of its photo, or 0 if it came as descriptors.
    width BIGINT NOT NULL,
    height BIGINT NOT NULL,
    -- The change that added it, and its place among that change's images.
    version BIGINT NOT NULL,
    place BIGINT NOT NULL,
    file TEXT NOT NULL,
    start BIGINT NOT NULL,
    length BIGINT NOT NULL,
    PRIMARY KEY (collection_id, name)
);
CREATE INDEX images_by_age ON images (collection_id, version, place);
CREATE INDEX images_by_file ON images (file);

CREATE TABLE segments (
    file TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    length BIGINT NOT NULL,
    images BIGINT NOT NULL,
    row_count BIGINT NOT NULL,
    -- The change that added it. Only removals after `as_of` can concern its images.
    version BIGINT NOT NULL,
    as_of BIGINT NOT NULL
);
CREATE INDEX segments_by_collection ON segments (collection_id);

-- Images that are gone, and that a segment may still hold.
CREATE TABLE removals (
    collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    PRIMARY KEY (collection_id, version, stamp)
);

-- The unfinished jobs of collections, and all the shares of such jobs. A job that waits for its shares
-- is running, with no lease.
CREATE TABLE collection_jobs (
    job_id TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL,
    parent_id TEXT,
    is_brief BIGINT NOT NULL,
    is_automatic BIGINT NOT NULL
);
CREATE INDEX collection_jobs_by_collection ON collection_jobs (collection_id);
CREATE INDEX collection_jobs_by_parent ON collection_jobs (parent_id);
