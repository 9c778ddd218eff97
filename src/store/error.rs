//! Failures of the database, the file store and the disk, sorted by what a caller can do.

use std::error::Error as StdError;
use std::io;

use sqlx::migrate::MigrateError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the disk is full")]
    Full,
    /// Trying again may work. A write that fails in this way may still have happened.
    #[error("{0}")]
    Unavailable(String),
    #[error("a stored file is missing")]
    Missing,
    /// A unique value is taken.
    #[error("the record exists already")]
    Duplicate,
    #[error("{0}")]
    Failed(String),
}

const SQLITE_FULL: &str = "13";
const SQLITE_CANNOT_GROW_SHARED_MEMORY: &str = "4874";
/// The database is busy, or memory or a file descriptor was not to be had: `BUSY`, `NOMEM`,
/// `CANTOPEN`, `IOERR_NOMEM` and `IOERR_SHMOPEN`.
const SQLITE_TRANSIENT: [&str; 5] = ["5", "7", "14", "3082", "4618"];
const POSTGRES_DISK_FULL: &str = "53100";
/// Lost connections, transaction time-outs, deadlocks, exhausted resources, lock time-outs and
/// shutdowns.
const POSTGRES_TRANSIENT_CLASSES: [&str; 6] = ["08", "25", "40", "53", "55P03", "57"];

/// `ENFILE` and `EMFILE`, or their like on Windows. They have no `io::ErrorKind` of their own.
const TOO_MANY_OPEN_FILES: &[i32] = if cfg!(windows) { &[4] } else { &[23, 24] };

fn is_transient(code: &str) -> bool {
    let in_class = |class: &&str| code.len() == 5 && code.starts_with(class);
    SQLITE_TRANSIENT.contains(&code) || POSTGRES_TRANSIENT_CLASSES.iter().any(in_class)
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        let message = format!("database: {error}");
        match error {
            Database(error) if error.is_unique_violation() => Self::Duplicate,
            Database(error) => match error.code().as_deref() {
                Some(SQLITE_FULL | SQLITE_CANNOT_GROW_SHARED_MEMORY | POSTGRES_DISK_FULL) => {
                    Self::Full
                }
                Some(code) if is_transient(code) => Self::Unavailable(message),
                _ => Self::Failed(message),
            },
            PoolTimedOut => {
                Self::Unavailable("database: no connection could be had in time".into())
            }
            Io(_) | Tls(_) | Protocol(_) | PoolClosed => Self::Unavailable(message),
            _ => Self::Failed(message),
        }
    }
}

impl From<MigrateError> for Error {
    fn from(error: MigrateError) -> Self {
        Self::Failed(match error {
            MigrateError::VersionMissing(version) => format!(
                "the database has schema version {version}, from a newer visword; upgrade this one"
            ),
            _ => format!("database: {error}"),
        })
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        let message = format!("file store: {error}");
        match error {
            _ if is_disk_full(&error) => Self::Full,
            _ if is_shortage(&error) => Self::Unavailable(message),
            object_store::Error::NotFound { .. } => Self::Missing,
            // Credentials expire and policies are mended, and a finished build should outlast that.
            object_store::Error::PermissionDenied { .. }
            | object_store::Error::Unauthenticated { .. } => {
                Self::Unavailable(format!("{message}; check the credentials and their permissions"))
            }
            object_store::Error::Generic { store, .. } if store != "LocalFileSystem" => {
                Self::Unavailable(message)
            }
            _ => Self::Failed(message),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<object_store::Error>() {
            Ok(error) => error.into(),
            Err(error) if is_disk_full(&error) => Self::Full,
            Err(error) if is_shortage(&error) => Self::Unavailable(error.to_string()),
            Err(error) => Self::Failed(error.to_string()),
        }
    }
}

fn is_disk_full(error: &(dyn StdError + 'static)) -> bool {
    io_causes(error).any(|cause| {
        matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
    })
}

/// Whether the system had no memory, thread or file descriptor to spare.
fn is_shortage(error: &(dyn StdError + 'static)) -> bool {
    io_causes(error).any(|cause| {
        matches!(cause.kind(), io::ErrorKind::OutOfMemory | io::ErrorKind::WouldBlock)
            || cause.raw_os_error().is_some_and(|code| TOO_MANY_OPEN_FILES.contains(&code))
    })
}

fn io_causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a io::Error> {
    // An `io::Error` that wraps another error leaves that one out of its chain of sources.
    let cause_of = |&error: &&'a (dyn StdError + 'static)| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => error.source(),
    };
    std::iter::successors(Some(error), cause_of).filter_map(|cause| cause.downcast_ref())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_shortage_may_pass_however_it_is_wrapped() {
        // EAGAIN, ENOMEM, ENFILE and EMFILE may pass; EIO and EACCES do not.
        for (code, passes) in
            [(11, true), (12, true), (23, true), (24, true), (5, false), (13, false)]
        {
            let bare = || io::Error::from_raw_os_error(code);
            let in_store =
                || object_store::Error::Generic { store: "LocalFileSystem", source: bare().into() };
            let errors: [Error; 4] = [
                bare().into(),
                io::Error::other(bare()).into(),
                in_store().into(),
                io::Error::other(in_store()).into(),
            ];
            for error in errors {
                assert_eq!(matches!(error, Error::Unavailable(_)), passes, "{error}");
            }
        }
    }
}
