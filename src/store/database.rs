//! Sessions on either database, and the few places where the two SQL dialects differ.

use std::path::Path;
use std::time::Duration;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AssertSqlSafe, FromRow, Transaction};

use super::postgres::{self, Intent};
use super::{Error, sqlite};

/// A node's connections to PostgreSQL for all but leases, and how long a statement may take on them.
const GENERAL_CONNECTIONS: u32 = 6;
const GENERAL_TIMEOUT: Duration = Duration::from_secs(15);
/// The same for leases. A renewal is given up early enough for the next to keep the lease.
const LEASE_CONNECTIONS: u32 = 2;
const LEASE_TIMEOUT: Duration = Duration::from_secs(5);

/// SQLite or PostgreSQL, with the schema in place.
pub struct Database(Engine);

enum Engine {
    Sqlite(sqlite::Pools),
    Postgres { general: postgres::Pool, leases: postgres::Pool },
}

impl Database {
    pub(super) async fn in_memory() -> Result<Self, Error> {
        Ok(Self(Engine::Sqlite(sqlite::Pools::in_memory().await?)))
    }

    pub(super) async fn sqlite(path: &Path) -> Result<Self, Error> {
        Ok(Self(Engine::Sqlite(sqlite::Pools::in_file(path).await?)))
    }

    pub(super) async fn postgres(url: &str) -> Result<Self, Error> {
        let options = postgres::connect_options(url)?;
        let general = postgres::Pool::new(options.clone(), GENERAL_CONNECTIONS, GENERAL_TIMEOUT);
        let leases = postgres::Pool::new(options, LEASE_CONNECTIONS, LEASE_TIMEOUT);
        general.migrate().await?;
        Ok(Self(Engine::Postgres { general, leases }))
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(self.0, Engine::Postgres { .. })
    }

    /// A session for queries. A task must not hold two sessions at once: there may be only one.
    /// Nor may it hold one during slow work: PostgreSQL ends a session that is idle for 10 s.
    pub async fn read(&self) -> Result<Session, Error> {
        Ok(Session(match &self.0 {
            Engine::Sqlite(pools) => Link::SqliteReader(pools.readers.acquire().await?),
            Engine::Postgres { general, .. } => Link::Postgres(general.begin(Intent::Read).await?),
        }))
    }

    /// A transaction, which is undone unless it is committed.
    pub async fn write(&self) -> Result<Session, Error> {
        Ok(Session(match &self.0 {
            Engine::Sqlite(pools) => {
                Link::SqliteWriter(pools.writer.begin_with("BEGIN IMMEDIATE").await?)
            }
            Engine::Postgres { general, .. } => Link::Postgres(general.begin(Intent::Write).await?),
        }))
    }

    /// Like [`Self::write`], on connections that no request can use up. SQLite needs none: on a
    /// lone node no lease lapses.
    pub async fn write_lease(&self) -> Result<Session, Error> {
        match &self.0 {
            Engine::Sqlite(_) => self.write().await,
            Engine::Postgres { leases, .. } => {
                Ok(Session(Link::Postgres(leases.begin(Intent::Write).await?)))
            }
        }
    }

    pub async fn close(&self) {
        match &self.0 {
            Engine::Sqlite(pools) => pools.close().await,
            Engine::Postgres { general, leases } => {
                _ = tokio::join!(general.close(), leases.close())
            }
        }
    }
}

/// A connection or a transaction. The queries of each table are methods on it.
pub struct Session(Link);

enum Link {
    SqliteReader(PoolConnection<Any>),
    SqliteWriter(Transaction<'static, Any>),
    Postgres(postgres::Transaction),
}

/// The values of `$1`, `$2` and so on.
macro_rules! bind {
    ($($value:expr),*) => {{
        #[allow(unused_mut)]
        let mut arguments = sqlx::any::AnyArguments::default();
        $(sqlx::Arguments::add(&mut arguments, $value).map_err(sqlx::Error::Encode)?;)*
        arguments
    }};
}
pub(super) use bind;

/// Reads a struct from the columns that are named as its fields. `field: Type` converts from a
/// column of that type. sqlx's own derive would compile both drivers and SQLite a second time.
macro_rules! from_columns {
    ($record:ident { $($field:ident $(: $column:ty)?),* }) => {
        impl sqlx::FromRow<'_, sqlx::any::AnyRow> for $record {
            fn from_row(columns: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
                Ok(Self { $($field: {
                    let value = sqlx::Row::try_get(columns, stringify!($field))?;
                    $(let value = TryFrom::<$column>::try_from(value).map_err(sqlx::Error::decode)?;)?
                    value
                }),* })
            }
        }
    };
}
pub(super) use from_columns;

impl Session {
    pub async fn commit(self) -> Result<(), Error> {
        match self.0 {
            Link::SqliteReader(_) => Ok(()),
            Link::SqliteWriter(transaction) => Ok(transaction.commit().await?),
            Link::Postgres(transaction) => transaction.commit().await,
        }
    }

    /// Returns the number of records changed.
    pub(super) async fn execute(
        &mut self,
        sql: &'static str,
        arguments: AnyArguments,
    ) -> Result<u64, Error> {
        let sql = self.in_dialect(sql);
        let sqlite: &mut AnyConnection = match &mut self.0 {
            Link::SqliteReader(connection) => connection,
            Link::SqliteWriter(transaction) => transaction,
            Link::Postgres(transaction) => return transaction.execute(sql, arguments).await,
        };
        Ok(sqlx::query_with(AssertSqlSafe(sql), arguments).execute(sqlite).await?.rows_affected())
    }

    pub(super) async fn fetch_all<T: Record>(
        &mut self,
        sql: &'static str,
        arguments: AnyArguments,
    ) -> Result<Vec<T>, Error> {
        let sql = self.in_dialect(sql);
        let sqlite: &mut AnyConnection = match &mut self.0 {
            Link::SqliteReader(connection) => connection,
            Link::SqliteWriter(transaction) => transaction,
            Link::Postgres(transaction) => return transaction.fetch_all(sql, arguments).await,
        };
        Ok(sqlx::query_as_with(AssertSqlSafe(sql), arguments).fetch_all(sqlite).await?)
    }

    pub(super) async fn fetch_optional<T: Record>(
        &mut self,
        sql: &'static str,
        arguments: AnyArguments,
    ) -> Result<Option<T>, Error> {
        Ok(self.fetch_all(sql, arguments).await?.pop())
    }

    /// For a statement that always yields a record.
    pub(super) async fn fetch_one<T: Record>(
        &mut self,
        sql: &'static str,
        arguments: AnyArguments,
    ) -> Result<T, Error> {
        Ok(self.fetch_optional(sql, arguments).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The values of a query's one text column.
    pub(super) async fn fetch_strings(
        &mut self,
        sql: &'static str,
        arguments: AnyArguments,
    ) -> Result<Vec<String>, Error> {
        Ok(self
            .fetch_all::<(String,)>(sql, arguments)
            .await?
            .into_iter()
            .map(|(text,)| text)
            .collect())
    }

    /// Fills in `{now}`, `{lock}` and `{skip_locked}`. SQLite's one writer needs no row locks.
    /// `{bytewise}` is a collation, and `{listed}` a table of each `value` in the JSON array `$1`.
    /// `{json}` is such a value that is itself an array.
    fn in_dialect(&self, sql: &'static str) -> String {
        let (seconds, lock, skip_locked) = match self.0 {
            Link::Postgres(_) => {
                ("extract(epoch FROM clock_timestamp())", "FOR UPDATE", "SKIP LOCKED")
            }
            Link::SqliteReader(_) | Link::SqliteWriter(_) => ("unixepoch('subsec')", "", ""),
        };
        let (bytewise, listed, json) = match self.0 {
            Link::Postgres(_) => (
                r#"COLLATE "C""#,
                "json_array_elements_text(CAST($1 AS json)) AS listed",
                "CAST(value AS json)",
            ),
            Link::SqliteReader(_) | Link::SqliteWriter(_) => {
                ("", "json_each($1) AS listed", "value")
            }
        };
        let sql =
            sql.replace("{bytewise}", bytewise).replace("{listed}", listed).replace("{json}", json);
        let sql = sql.replace("{now}", &format!("CAST({seconds} * 1000 AS BIGINT)"));
        sql.replace("{lock}", lock).replace("{skip_locked}", skip_locked)
    }
}

pub(super) trait Record: for<'r> FromRow<'r, AnyRow> + Send + Unpin {}

impl<T: for<'r> FromRow<'r, AnyRow> + Send + Unpin> Record for T {}

/// One page of a list: of ids from newest to oldest, or of names in bytewise order.
#[derive(Debug, Clone)]
pub struct Page {
    /// The id or name of the last record already seen.
    pub after: Option<String>,
    pub limit: u32,
}

impl Page {
    /// Every record of the page has an id below this one.
    pub(super) fn upper_bound(&self) -> &str {
        self.after.as_deref().unwrap_or("ffffffff-ffff-ffff-ffff-ffffffffffff")
    }

    /// Every record of the page has at least this name. No name holds NUL, so none comes between
    /// the last one seen and this.
    pub(super) fn least_name(&self) -> String {
        self.after.as_ref().map_or_else(String::new, |name| format!("{name}\u{1}"))
    }

    /// One record more than the limit, which shows whether another page follows.
    pub(super) fn fetch_limit(&self) -> i64 {
        i64::from(self.limit) + 1
    }
}
