-- Packs that still hold the bytes of a removed image. A record is inserted in the transaction that
-- removes the image, and deleted once the pack is gone. It may outlive its collection.
CREATE TABLE pending_erasures (
    file TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL
);

-- Format version 2 could leave a removed image in its pack, which is then longer than its images.
-- So is the pack of an image that was added alone, by that image's segment, which is the shorter part.
INSERT INTO pending_erasures (file, collection_id)
SELECT images.file, MIN(images.collection_id)
FROM images JOIN file_sizes ON file_sizes.file = images.file
WHERE NOT EXISTS (SELECT 1 FROM segments WHERE segments.file = images.file)
GROUP BY images.file
HAVING MIN(file_sizes.bytes) > SUM(images.length)
   AND (COUNT(*) > 1 OR MIN(images.start) > 0 OR 2 * MIN(file_sizes.bytes) > 3 * SUM(images.length));
