//! The table of packs that still hold the bytes of a removed image.

use super::database::bind;
use super::lists::{NAMES_PER_QUERY, json_list};
use super::{Error, Session, Store};

impl Session {
    /// Records that images were removed from these `packs` of the collection `id`.
    pub async fn queue_erasures(&mut self, id: &str, packs: &[String]) -> Result<(), Error> {
        // Without a WHERE clause, SQLite would parse ON CONFLICT as a join condition.
        let sql = "INSERT INTO pending_erasures (file, collection_id)
                   SELECT value, $2 FROM {listed} WHERE 1 = 1 ON CONFLICT DO NOTHING";
        for batch in packs.chunks(NAMES_PER_QUERY) {
            self.execute(sql, bind![json_list(batch), id]).await?;
        }
        Ok(())
    }

    /// Returns a page of pending erasures as (pack, collection id), in order from `after_pack` on.
    pub async fn list_erasures(
        &mut self,
        after_pack: &str,
    ) -> Result<Vec<(String, String)>, Error> {
        let sql = "SELECT file, collection_id FROM pending_erasures WHERE file > $1
                   ORDER BY file LIMIT $2";
        self.fetch_all(sql, bind![after_pack, NAMES_PER_QUERY as i64]).await
    }

    /// Returns those of the `packs` that hold a live image.
    pub async fn find_occupied_packs(&mut self, packs: &[String]) -> Result<Vec<String>, Error> {
        let sql =
            "SELECT value FROM {listed} WHERE EXISTS (SELECT 1 FROM images WHERE file = value)";
        let mut occupied_packs = Vec::new();
        for batch in packs.chunks(NAMES_PER_QUERY) {
            occupied_packs.extend(self.fetch_strings(sql, bind![json_list(batch)]).await?);
        }
        Ok(occupied_packs)
    }
}

impl Store {
    /// Removes those of the `packs` that no record refers to, and then their pending erasures.
    pub async fn complete_erasures(&self, packs: &[String]) -> Result<(), Error> {
        let sql = "DELETE FROM pending_erasures WHERE file IN (SELECT value FROM {listed})";
        for batch in packs.chunks(NAMES_PER_QUERY) {
            let unreferenced = self.database.read().await?.unreferenced(batch).await?;
            let names = json_list(&unreferenced);
            self.files.remove(unreferenced).await?;
            let mut session = self.database.write().await?;
            session.execute(sql, bind![names]).await?;
            session.commit().await?;
        }
        self.restore_ballast();
        Ok(())
    }
}
