//! Opening a SQLite index. One holds nothing of its own, so if it is of no use it is thrown away.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use crate::Error;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Format {
    pub(crate) version: u32,
    /// For each connection.
    pub(crate) pragmas: &'static str,
    pub(crate) schema: &'static str,
}

impl Format {
    /// Hands the index to `work`. If it is damaged or of another version, `work` gets an empty one.
    pub(crate) fn open<T>(
        &self,
        path: &Path,
        work: impl Fn(Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self.connect(path).and_then(&work) {
            Err(Error::Index(error))
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) =>
            {
                Err(error.into())
            }
            Err(error @ (Error::Index(_) | Error::UnusableIndex(_))) => {
                tracing::warn!(%error, path = %path.display(), "rebuilding an index");
                for suffix in ["db", "db-wal", "db-shm"] {
                    let _ = fs::remove_file(path.with_extension(suffix));
                }
                self.connect(path).and_then(&work)
            }
            outcome => outcome,
        }
    }

    fn connect(&self, path: &Path) -> Result<Connection, Error> {
        let Self { version, pragmas, schema } = *self;
        let db = Connection::open(path)?;
        db.busy_timeout(LOCK_PATIENCE)?;
        db.execute_batch(pragmas)?;
        let found: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if found == 0 {
            db.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {version}; COMMIT;"))?;
        } else if found != version {
            return Err(Error::UnusableIndex(format!("it has format version {found}")));
        }
        Ok(db)
    }
}
