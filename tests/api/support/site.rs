//! Storage of a test's own, which can outlast a server.

use std::env;
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, PgConnection, SqlSafeStr};
use tempfile::TempDir;
use visword::store::{Location, new_id};

pub struct Site {
    pub location: Location,
    folder: TempDir,
}

impl Site {
    /// Whichever kind `VISWORD_TEST_STORAGE` names.
    pub fn configured() -> Self {
        match env::var("VISWORD_TEST_STORAGE").as_deref() {
            Err(_) | Ok("folder") => Self::folder(),
            Ok("memory") => Self { location: Location::Memory, ..Self::folder() },
            Ok("shared") => Self::shared(),
            Ok(other) => panic!("VISWORD_TEST_STORAGE={other} is not folder, memory or shared"),
        }
    }

    /// The configured kind, or a folder in place of memory.
    pub fn durable() -> Self {
        Some(Self::configured())
            .filter(|site| !matches!(site.location, Location::Memory))
            .unwrap_or_else(Self::folder)
    }

    pub fn folder() -> Self {
        let folder = TempDir::new().unwrap();
        Self { location: Location::Folder(folder.path().into()), folder }
    }

    /// A new schema in PostgreSQL and a new prefix in S3.
    pub fn shared() -> Self {
        let variable = |name| {
            env::var(name).unwrap_or_else(|_| panic!("run under servers.sh, which sets {name}"))
        };
        assert!(variable("AWS_ENDPOINT").starts_with("http://127.0.0.1:"));
        assert!(
            !variable("AWS_ACCESS_KEY_ID").is_empty()
                && !variable("AWS_SECRET_ACCESS_KEY").is_empty()
        );
        let (server, name) =
            (variable("VISWORD_TEST_DATABASE_URL"), format!("test_{}", new_id().replace('-', "")));
        block_on(async {
            let mut connection = PgConnection::connect(&server).await.unwrap();
            sqlx::query(AssertSqlSafe(format!("CREATE SCHEMA {name}")))
                .execute(&mut connection)
                .await
                .unwrap();
        });
        let folder = TempDir::new().unwrap();
        let location = Location::Shared {
            database_url: format!("{server}?options=-csearch_path%3D{name}"),
            store_url: format!("{}/{name}", variable("VISWORD_TEST_STORE_URL")),
            spool: folder.path().join("spool"),
        };
        Self { location, folder }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.location, Location::Shared { .. })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs one statement on a durable site's database, and returns the text in its first column.
    pub fn sql(&self, statement: &str) -> Vec<String> {
        let url = match &self.location {
            Location::Shared { database_url, .. } => database_url.clone(),
            _ => format!("sqlite://{}", self.path().join("visword.db").display()),
        };
        sqlx::any::install_default_drivers();
        block_on(async {
            let mut connection = AnyConnection::connect(&url).await.unwrap();
            let query = sqlx::query_scalar(AssertSqlSafe(statement.to_owned()));
            let texts = query.fetch_all(&mut connection).await.unwrap();
            connection.close().await.unwrap();
            texts
        })
    }

    /// The one stored file whose name ends so, in a data folder.
    pub fn file_ending(&self, id: &str, ending: &str) -> PathBuf {
        let name =
            self.files().into_iter().find(|name| name.starts_with(id) && name.ends_with(ending));
        self.path().join("files").join(name.unwrap())
    }

    /// The names of all stored and spooled data.
    pub fn files(&self) -> Vec<String> {
        self.file_sizes().into_iter().map(|(name, _)| name).collect()
    }

    /// The same, with their lengths.
    pub fn file_sizes(&self) -> Vec<(String, u64)> {
        let mut files = match &self.location {
            Location::Shared { store_url, .. } => files_in_bucket(store_url),
            _ => files_in_folder(&self.path().join("files")),
        };
        files.extend(files_in_folder(&self.path().join("spool")));
        files.retain(|(name, _)| name != "deployment-id");
        files.sort();
        files
    }

    /// Gives a new shared site the files of a data folder, and the records of its database under the
    /// first schema.
    pub fn fill_from(&self, folder: &Path) {
        let Location::Shared { database_url, store_url, .. } = &self.location else { panic!() };
        let schema = include_str!("../../../migrations/0001_initial.sql").into_sql_str();
        let first = Migration::new(1, "initial".into(), MigrationType::Simple, schema, false);
        block_on(async {
            let mut connection = PgConnection::connect(database_url).await.unwrap();
            Migrator::with_migrations(vec![first]).run(&mut connection).await.unwrap();
            for entry in folder.join("files").read_dir().unwrap().map(Result::unwrap) {
                let name = format!("{}/{}", prefix(store_url), entry.file_name().display());
                let content = std::fs::read(entry.path()).unwrap();
                bucket(store_url).put(&name.into(), content.into()).await.unwrap();
            }
        });
        let source = rusqlite::Connection::open(folder.join("visword.db")).unwrap();
        for table in ["deployment", "jobs", "vocabularies", "aliases", "datasets", "parts", "holds"]
        {
            let all = source.prepare(&format!("SELECT * FROM {table}")).unwrap();
            let literals: Vec<_> = all.column_names().map(|it| format!("quote({it})")).collect();
            let literals = format!("SELECT {} FROM {table}", literals.join(" || ',' || "));
            let mut records = source.prepare(&literals).unwrap();
            for record in records.query_map([], |record| record.get::<_, String>(0)).unwrap() {
                self.sql(&format!("INSERT INTO {table} VALUES ({})", record.unwrap()));
            }
        }
    }
}

fn files_in_folder(path: &Path) -> Vec<(String, u64)> {
    // A file may be removed while it is listed.
    let describe = |entry: std::fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), entry.metadata().map_or(0, |file| file.len()))
    };
    path.read_dir().unwrap().map(Result::unwrap).map(describe).collect()
}

fn files_in_bucket(url: &str) -> Vec<(String, u64)> {
    let files = bucket(url).list(Some(&prefix(url).into()));
    let files = files.map_ok(|file| (file.location.filename().unwrap().to_owned(), file.size));
    block_on(files.try_collect()).unwrap()
}

fn bucket(url: &str) -> AmazonS3 {
    super::install_tls_provider();
    AmazonS3Builder::from_env().with_url(url).with_allow_http(true).build().unwrap()
}

fn prefix(url: &str) -> &str {
    url.rsplit('/').next().unwrap()
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}
