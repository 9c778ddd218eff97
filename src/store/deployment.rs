//! The one record that describes the whole deployment.

use super::database::bind;
use super::{Error, Session, Store};

/// The stored file that names the database that a file store belongs to.
const IDENTITY_FILE: &str = "deployment-id";

impl Store {
    /// Ties a new database to a new file store, and refuses any two that were not tied together:
    /// the sweep would remove every file that the wrong database does not know.
    pub(super) async fn pair(&self) -> Result<(), Error> {
        let (id, paired) = self.identity().await?;
        let refuse = |cause: &str| {
            Err(Error::Failed(format!(
                "the database and the file store do not belong together: {cause}; \
                 give the two that were first used together, or two empty ones"
            )))
        };
        match self.files.read_small(IDENTITY_FILE).await {
            Ok(found) if found == id => {}
            Ok(_) => return refuse("the store holds the files of another database"),
            Err(Error::Missing) if paired => return refuse("the database's files are elsewhere"),
            Err(Error::Missing) => {
                let written =
                    self.files.write(IDENTITY_FILE, move |out| out.write_all(id.as_bytes()));
                written.await.map_err(|error| match error {
                    Error::Missing => Error::Failed("the bucket does not exist; create it".into()),
                    other => other,
                })?;
            }
            Err(error) => return Err(error),
        }
        if !paired {
            let mut session = self.database.write().await?;
            session.execute("UPDATE deployment SET paired = 1", bind![]).await?;
            session.commit().await?;
        }
        Ok(())
    }

    async fn identity(&self) -> Result<(String, bool), Error> {
        let mut session = self.database.write().await?;
        let create = "INSERT INTO deployment (singleton, id, paired, revision)
                      VALUES (1, $1, 0, 0) ON CONFLICT DO NOTHING";
        session.execute(create, bind![super::new_id()]).await?;
        let (id, paired): (String, i64) =
            session.fetch_one("SELECT id, paired FROM deployment", bind![]).await?;
        session.commit().await?;
        Ok((id, paired != 0))
    }

    /// Checks that the database and the file store both answer, and would take a write.
    pub async fn ping(&self) -> Result<(), Error> {
        // Only PostgreSQL turns read-only, and SQLite's one writer may be busy.
        match self.is_shared() {
            true => self.database.write().await?.revision().await?,
            false => self.database.read().await?.revision().await?,
        };
        self.files.read_small(IDENTITY_FILE).await?;
        self.files.check_writes().await
    }
}

impl Session {
    /// A number that changes whenever an id or an alias stops meaning what it meant.
    pub async fn revision(&mut self) -> Result<i64, Error> {
        Ok(self.fetch_one::<(i64,)>("SELECT revision FROM deployment", bind![]).await?.0)
    }

    /// This locks the one record, so the transactions that call it run one at a time.
    pub async fn raise_revision(&mut self) -> Result<(), Error> {
        self.execute("UPDATE deployment SET revision = revision + 1", bind![]).await.map(drop)
    }
}
