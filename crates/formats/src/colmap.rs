//! COLMAP's SQLite database: the tables `images`, `descriptors` and `keypoints`.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags, Row};

use crate::error::{check_image_name, refuse};
use crate::export::colmap::{COLMAP_FEATURE_TYPES, SIFT_DIM};
use crate::frames::{Found, Frame, floats};
use crate::{Element, Error, Matrix, Result, Source};

/// SQLite's steps between two looks at the budget, which allows 16 steps for each byte of the file.
const STEPS: u64 = 1024;

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let file = source.on_disk()?;
    let database = open(&file.path)?;
    stored_columns(&database, "images", &["image_id", "name"])?;
    let columns = stored_columns(&database, "descriptors", &["image_id", "rows", "cols", "data"])?;
    let kind = if columns.iter().any(|name| name == "type") { "d.type" } else { "NULL" };
    let (frames, join) = match stored_columns(&database, "keypoints", &["image_id", "cols", "data"])
    {
        Ok(_) => ("k.cols, k.data", "LEFT JOIN keypoints AS k USING (image_id)"),
        Err(_) => ("NULL, NULL", ""),
    };
    let mut query = database.prepare(&format!(
        "SELECT i.name, d.rows, d.cols, d.data, {kind}, {frames}
         FROM images AS i LEFT JOIN descriptors AS d USING (image_id) {join} ORDER BY i.image_id"
    ))?;

    let mut matrix = Matrix::new(source.limit);
    let mut records = query.query([])?;
    let mut extracted = false;
    while let Some(record) = records.next()? {
        let name = String::from_utf8_lossy(bytes(record, 0)?).into_owned();
        check_image_name(&name)?;
        if let Some(rows) = record.get(1)? {
            let first_row = matrix.rows();
            read_image(record, &name, rows, &mut matrix)?;
            if let Some(found) = read_keypoints(record) {
                matrix.add_keypoints(&name, first_row, found)?;
            }
            extracted = true;
        }
        matrix.end_image(name)?;
    }
    if !extracted {
        refuse!("the COLMAP database holds no descriptors; run colmap feature_extractor first");
    }
    Ok(matrix)
}

/// Opens the file so that nothing is written and nothing that it defines is run.
fn open(path: &Path) -> Result<Connection> {
    // SQLite keeps its log beside the real file, not beside a link to it.
    let mut log = path.canonicalize()?.into_os_string();
    log.push("-wal");
    if std::fs::metadata(log).is_ok_and(|log| log.len() > 0) {
        refuse!("the database has changes waiting in its -wal file; close COLMAP first");
    }
    let length = path.metadata()?.len();
    // Only a URI can set `immutable`. With its separators encoded too, the path reaches the operating
    // system unchanged, where a file URL would turn the server of a UNC path into a host.
    let encoded_path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{encoded_path}?immutable=1");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut database = Connection::open_with_flags(uri, flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, length.clamp(1024, i32::MAX as u64) as i32)?;
    let mut looks = 0;
    let over_budget = move || {
        looks += 1;
        looks * STEPS > 16 * length
    };
    database.progress_handler(STEPS as i32, Some(over_budget))?;
    database.pragma_update(None, "cell_size_check", true)?;
    Ok(database)
}

/// The columns that a real table stores, as opposed to computes. `needed` must be among them.
fn stored_columns(database: &Connection, table: &str, needed: &[&str]) -> Result<Vec<String>> {
    let mut query = database.prepare(
        "SELECT lower(c.name) FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c
         WHERE t.name = ?1 AND t.type = 'table' AND t.rootpage > 0 AND c.hidden = 0",
    )?;
    let columns: Vec<String> =
        query.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    if !needed.iter().all(|name| columns.iter().any(|column| column == name)) {
        refuse!("not a COLMAP database: it lacks the table {table} ({})", needed.join(", "));
    }
    Ok(columns)
}

fn read_image(record: &Row, name: &str, rows: u32, matrix: &mut Matrix) -> Result<()> {
    // Databases from before COLMAP 4 have no type column, and hold only SIFT.
    let type_code = record.get::<_, Option<i64>>(4)?.unwrap_or(0).max(0);
    let Some(&feature_type) = COLMAP_FEATURE_TYPES.get(type_code as usize) else {
        refuse!("{name} has descriptors of type {type_code}; SIFT, ALIKED and LoMa are read")
    };
    let element = if feature_type.is_sift() { Element::U8 } else { Element::F32 };
    let row_bytes = u64::from(record.get::<_, Option<u32>>(2)?.unwrap_or(0));
    let data = bytes(record, 3)?;
    let count = matrix.declare(name, rows.into(), row_bytes / element.size() as u64)?;
    if data.len() as u64 != u64::from(rows) * row_bytes || data.len() != count * element.size() {
        refuse!("{name} is damaged: {} bytes are not {rows} rows of {row_bytes}", data.len());
    }
    // Other programs store descriptors of other widths under SIFT's type code.
    if rows > 0 && (!feature_type.is_sift() || row_bytes == SIFT_DIM as u64) {
        matrix.declare_feature_type(name, Some(feature_type))?;
    }
    matrix.extend_encoded(data, element)
}

fn read_keypoints(record: &Row) -> Option<Found> {
    let (width, data) = (record.get::<_, u32>(5).ok()?, bytes(record, 6).ok()?);
    let known = [Frame::Position, Frame::Oriented, Frame::Affine];
    Some(Frame::read_one_of(&known, width as usize, &floats(data)))
}

fn bytes<'a>(record: &'a Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(record.get_ref(column)?.as_bytes_or_null()?.unwrap_or_default())
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Invalid(format!("the database is truncated, damaged or not COLMAP's ({error})"))
    }
}
