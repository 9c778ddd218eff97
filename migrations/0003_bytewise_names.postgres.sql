-- Parts are paged in the bytewise order of their names. SQLite's keys have that order already, but
-- PostgreSQL's have the order of the database's locale.
CREATE INDEX parts_in_order ON parts (dataset_id, name COLLATE "C");
CREATE INDEX holds_in_order ON holds (owner, role, name COLLATE "C");
