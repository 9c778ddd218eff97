//! Connections to SQLite.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use tokio::sync::Mutex;

use super::{Error, migrations};

/// On macOS a plain `fsync` leaves data in the drive's cache. Other systems ignore `fullfsync`.
const SETUP: &str = "PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";

pub(super) struct Pools {
    pub readers: AnyPool,
    /// One connection, so that writers queue instead of polling for SQLite's lock.
    pub writer: AnyPool,
    /// An in-memory database lasts only while some connection to it does.
    _keep_alive: Option<Mutex<AnyConnection>>,
}

impl Pools {
    pub async fn in_memory() -> Result<Self, Error> {
        let url = format!("sqlite:file:{}?mode=memory", super::new_id());
        let pool = connect(&url, 1).await?;
        let keep_alive = Some(Mutex::new(AnyConnection::connect(&url).await?));
        migrations::migrator(false).run(&pool).await?;
        Ok(Self { readers: pool.clone(), writer: pool, _keep_alive: keep_alive })
    }

    pub async fn in_file(path: &Path) -> Result<Self, Error> {
        // sqlx decodes this and gives SQLite a plain path. With the separators encoded too, UNC and
        // verbatim paths arrive unchanged.
        let encoded_path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let url = format!("sqlite:{encoded_path}?mode=rwc");
        let writer = connect(&url, 1).await?;
        let readers = connect(&url, 4).await?;
        migrations::migrator(false).run(&writer).await?;
        Ok(Self { readers, writer, _keep_alive: None })
    }

    /// Closes every connection, which folds the log into the database's file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

async fn connect(url: &str, connections: u32) -> sqlx::Result<AnyPool> {
    sqlx::any::install_default_drivers();
    AnyPoolOptions::new()
        .max_connections(connections)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .after_connect(|connection, _| {
            Box::pin(async move { connection.execute(SETUP).await.map(drop) })
        })
        .connect(url)
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn commits_are_flushed_through_the_drives_cache() -> Result<(), Error> {
        let folder = tempfile::tempdir()?;
        let pools = Pools::in_file(&folder.path().join("visword.db")).await?;
        let setting: i64 = sqlx::query_scalar("PRAGMA fullfsync").fetch_one(&pools.writer).await?;
        assert_eq!(setting, 1);
        Ok(())
    }

    /// A data directory's path is canonical, so only here can a path start as a UNC path does.
    #[cfg(unix)]
    #[tokio::test]
    async fn database_path_may_start_with_two_slashes() -> Result<(), Error> {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("a b?c#d%41.db");
        Pools::in_file(Path::new(&format!("/{}", path.display()))).await?.close().await;
        assert!(path.is_file());
        Ok(())
    }
}
