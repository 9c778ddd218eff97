//! Connections to PostgreSQL that survive a silent network, a failover and a connection pooler.
//!
//! A pooler such as PgBouncer may give each transaction another server connection. So nothing here
//! outlasts a transaction: reads have one too, settings are local to it, and statements are unnamed.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgSslMode};
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, FromRow, PgConnection, PgPool, Postgres, Row};
use tokio::time::timeout;
use url::Url;

use super::{Error, migrations};

/// How long it may take to get a connection, and for that to begin or roll back a transaction.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(3);

/// The time-outs end the transaction of a node that froze, and of one that waits for its locks.
const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL lock_timeout = '12s'; SHOW transaction_read_only";
/// Nodes that start together migrate one at a time. The key is "visword" in ASCII.
const BEGIN_MIGRATION: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL client_min_messages = warning;
    SELECT pg_advisory_xact_lock(x'766973776f7264'::bigint)";

/// The names that sqlx knows for `sslrootcert`.
const ROOT_CERTIFICATE_KEYS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];

pub(super) fn connect_options(url: &str) -> Result<PgConnectOptions, Error> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::Failed("the database URL must start with postgres://".into()));
    }
    let url = Url::parse(url).map_err(sqlx::Error::config)?;
    // PgBouncer refuses a connection that sets `extra_float_digits`.
    let options =
        PgConnectOptions::from_url(&url)?.statement_cache_capacity(0).extra_float_digits(None);
    Ok(match (options.get_ssl_mode(), root_certificate(&url)) {
        // An empty list leaves only the public authorities, which vouch for nothing but a name.
        (_, Some(root)) if root.as_os_str() == "system" => {
            options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(PgSslMode::VerifyFull)
        }
        // Given a root certificate, libpq checks the server against it. sqlx alone would not.
        (PgSslMode::Require, Some(root)) => {
            options.ssl_root_cert(root).ssl_mode(PgSslMode::VerifyCa)
        }
        (_, Some(root)) => options.ssl_root_cert(root),
        (_, None) => options,
    })
}

/// Looks where libpq does: in the URL, the environment, and the home folder.
fn root_certificate(url: &Url) -> Option<PathBuf> {
    let in_url = url.query_pairs().filter(|(key, _)| ROOT_CERTIFICATE_KEYS.contains(&&**key));
    let named = in_url.last().map(|(_, path)| PathBuf::from(&*path));
    let named = named.or_else(|| env::var_os("PGSSLROOTCERT").map(PathBuf::from));
    named.filter(|path| !path.as_os_str().is_empty()).or_else(|| {
        Some(env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists())
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Read,
    Write,
}

pub(super) struct Pool {
    connections: PgPool,
    statement_timeout: Duration,
}

impl Pool {
    /// Opens up to `size` connections as they are needed. One that has not answered a statement
    /// within `statement_timeout` counts as lost.
    pub fn new(options: PgConnectOptions, size: u32, statement_timeout: Duration) -> Self {
        let connections = PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(CONNECTION_TIMEOUT)
            // `begin` is the test.
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None)
            .connect_lazy_with(options);
        Self { connections, statement_timeout }
    }

    /// A migration may take any time, so this has no time-out.
    pub async fn migrate(&self) -> Result<(), Error> {
        let mut transaction = self.connections.begin_with(BEGIN_MIGRATION).await?;
        // sqlx's own lock belongs to the server connection, and would stay with it in a pooler.
        let mut migrator = migrations::migrator(true);
        migrator.set_locking(false).run(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn begin(&self, intent: Intent) -> Result<Transaction, Error> {
        match self.acquire().await?.begin(intent).await {
            // The idle connections are gone by now, so the second try reaches today's server.
            Err(_) => self.acquire().await?.begin(intent).await,
            begun => begun,
        }
    }

    async fn acquire(&self) -> Result<Transaction, Error> {
        // Even a refused password may pass, as when it is being rotated.
        let connection = self
            .connections
            .acquire()
            .await
            .map_err(|error| Error::Unavailable(Error::from(error).to_string()))?;
        Ok(Transaction {
            connection: Some(connection),
            pool: self.connections.clone(),
            statement_timeout: self.statement_timeout,
            state: TransactionState::Open,
        })
    }

    pub async fn close(&self) {
        self.connections.close().await;
    }
}

/// A transaction, which is rolled back unless it is committed.
pub(super) struct Transaction {
    /// Absent once the connection is lost.
    connection: Option<PoolConnection<Postgres>>,
    pool: PgPool,
    statement_timeout: Duration,
    state: TransactionState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TransactionState {
    Open,
    /// `COMMIT` may or may not have reached the server.
    Committing,
    Committed,
}

impl Transaction {
    async fn begin(mut self, intent: Intent) -> Result<Self, Error> {
        let begin = async |connection: &mut PgConnection| {
            let shown = connection.fetch_all(BEGIN).await?;
            Ok(shown.last().ok_or(sqlx::Error::RowNotFound)?.try_get::<&str, _>(0)? == "on")
        };
        let error = match self.exchange(CONNECTION_TIMEOUT, begin).await {
            Ok(true) if intent == Intent::Write => {
                Error::Unavailable("database: the server is read-only".into())
            }
            Ok(_) => return Ok(self),
            Err(error) => error,
        };
        self.close_connections();
        Err(error)
    }

    /// Returns the number of records changed.
    pub async fn execute(&mut self, sql: String, arguments: AnyArguments) -> Result<u64, Error> {
        let query = query(sql, arguments)?;
        let execute = async |connection: &mut PgConnection| query.execute(connection).await;
        Ok(self.exchange(self.statement_timeout, execute).await?.rows_affected())
    }

    pub async fn fetch_all<T: for<'r> FromRow<'r, AnyRow> + Send + Unpin>(
        &mut self,
        sql: String,
        arguments: AnyArguments,
    ) -> Result<Vec<T>, Error> {
        let query = query(sql, arguments)?;
        let fetch = async |connection: &mut PgConnection| {
            query
                .try_map(|record| T::from_row(&AnyRow::try_from(&record)?))
                .fetch_all(connection)
                .await
        };
        self.exchange(self.statement_timeout, fetch).await
    }

    pub async fn commit(mut self) -> Result<(), Error> {
        let commit = async |connection: &mut PgConnection| connection.execute("COMMIT").await;
        self.state = TransactionState::Committing;
        self.exchange(self.statement_timeout, commit).await?;
        self.state = TransactionState::Committed;
        Ok(())
    }

    /// Sends something and awaits the answer, for no longer than `limit`.
    async fn exchange<T>(
        &mut self,
        limit: Duration,
        send: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T, Error> {
        let lost = || Error::Unavailable(format!("database: no answer came within {limit:?}"));
        let connection = self.connection.as_mut().ok_or_else(lost)?;
        let Ok(answer) = timeout(limit, send(connection)).await else {
            self.close_connections();
            return Err(lost());
        };
        Ok(answer?)
    }

    /// Closes this connection and all idle ones, which lead the same way to the same server.
    fn close_connections(&mut self) {
        let idle = std::iter::from_fn(|| self.pool.try_acquire());
        for connection in self.connection.take().into_iter().chain(idle) {
            drop(connection.detach());
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        // Closing ends the transaction either way. A `ROLLBACK` after `COMMIT` would log a warning.
        if self.state == TransactionState::Committing {
            drop(connection.detach());
            return;
        }
        let is_open = self.state == TransactionState::Open;
        tokio::spawn(async move {
            let rollback = async { !is_open || connection.execute("ROLLBACK").await.is_ok() };
            if timeout(CONNECTION_TIMEOUT, rollback).await == Ok(true) {
                // Merely dropped, the connection would be pinged without a time-out, and a silent
                // one would keep its place in the pool. This one is closed if the time runs out.
                let _ = timeout(CONNECTION_TIMEOUT, connection.return_to_pool()).await;
            } else {
                drop(connection.detach());
            }
        });
    }
}

fn query(
    sql: String,
    arguments: AnyArguments,
) -> sqlx::Result<Query<'static, Postgres, PgArguments>> {
    let arguments = arguments.convert_into().map_err(sqlx::Error::Encode)?;
    Ok(sqlx::query_with(AssertSqlSafe(sql), arguments).persistent(false))
}
