-- Nodes of version 0.1.0 may share the database and know nothing of these tables, so no key ties
-- them to the others. The sweep corrects what such nodes leave wrong.

-- The length of each file that has a holder.
CREATE TABLE file_sizes (
    file TEXT PRIMARY KEY,
    bytes BIGINT NOT NULL
);

-- The sum of `file_sizes` over each owner's files in `holds`.
CREATE TABLE owner_sizes (
    owner TEXT PRIMARY KEY,
    bytes BIGINT NOT NULL
);

-- When work that one node does for all is next due.
CREATE TABLE chores (
    name TEXT PRIMARY KEY,
    due_at BIGINT NOT NULL
);

-- Finds a dataset's width, however many of its parts are empty.
CREATE INDEX parts_by_width ON parts (dataset_id, dim);
