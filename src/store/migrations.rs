//! The schema: the files `VERSION_DESCRIPTION.sql` in `migrations`, embedded in the binary.
//! Those that end in `.postgres.sql` are not for SQLite.

use rust_embed::Embed;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr};

#[derive(Embed)]
#[folder = "migrations"]
struct Scripts;

/// sqlx's `migrate!` does the same, but would compile both drivers and SQLite a second time.
pub(super) fn migrator(is_postgres: bool) -> Migrator {
    let applies = |name: &str| is_postgres || !name.ends_with(".postgres.sql");
    let scripts = Scripts::iter().filter(|name| name.ends_with(".sql") && applies(name));
    let migrations =
        scripts.map(|name| migration(&name).expect("a migration is UTF-8, and has a version"));
    Migrator::with_migrations(migrations.collect())
}

fn migration(name: &str) -> Option<Migration> {
    let (version, description) = name.strip_suffix(".sql")?.split_once('_')?;
    let sql =
        AssertSqlSafe(String::from_utf8(Scripts::get(name)?.data.into()).ok()?).into_sql_str();
    let description = description.to_owned().into();
    Some(Migration::new(version.parse().ok()?, description, MigrationType::Simple, sql, false))
}
