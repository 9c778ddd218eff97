-- Images are paged in the bytewise order of their names, as parts are.
CREATE INDEX images_in_order ON images (collection_id, name COLLATE "C");
