//! Compresses the files of the built page, and writes the table by which the executable holds them.

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use flate2::Compression;
use flate2::write::GzEncoder;

const DIST: &str = "page/dist";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={DIST}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = files_in(Path::new(DIST)).map_err(|error| format!("{DIST}: {error}"))?;
    files.sort();
    let mut table = String::new();
    for (number, file) in files.iter().enumerate() {
        let packed = out.join(format!("{number}.gz"));
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&fs::read(file)?)?;
        fs::write(&packed, encoder.finish()?)?;
        writeln!(table, "({:?}, include_bytes!({packed:?})),", file.strip_prefix(DIST)?)?;
    }
    Ok(fs::write(out.join("page.rs"), format!("&[\n{table}]"))?)
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
    }
    Ok(files)
}
