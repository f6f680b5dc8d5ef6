//! A Python wheel, read as the zip file that it is. Nothing in it is run.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::Value;
use zip::ZipArchive;

use crate::Result;

pub struct Wheel {
    archive: ZipArchive<File>,
    release: String,
    licence: &'static str,
}

impl Wheel {
    pub fn open(folder: &Path, package: &str, licence: &'static str) -> Result<Self> {
        for entry in std::fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
            let path = entry?.path();
            let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".whl")).unwrap_or_default();
            if let Some(version) = stem.strip_prefix(&format!("{package}-")).and_then(|rest| rest.split('-').next()) {
                let archive = ZipArchive::new(File::open(&path)?)?;
                return Ok(Self { archive, release: format!("{package} {version}"), licence });
            }
        }
        Err(format!("{} holds no wheel of {package}", folder.display()).into())
    }

    /// Reads a file, or its `.gz` form, which botocore ships in some releases.
    pub fn read(&mut self, path: &str) -> Result<String> {
        let mut text = String::new();
        if self.archive.index_for_name(path).is_some() {
            self.archive.by_name(path)?.read_to_string(&mut text)?;
        } else {
            let packed = self.archive.by_name(&format!("{path}.gz"));
            GzDecoder::new(packed.map_err(|_| format!("{} has no {path}", self.release))?).read_to_string(&mut text)?;
        }
        Ok(text)
    }

    pub fn json(&mut self, path: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.read(path)?)?)
    }

    pub fn build_date(&mut self) -> Result<String> {
        let time = self.archive.by_index(0)?.last_modified().ok_or("the wheel has no date")?;
        Ok(format!("{}-{:02}-{:02}", time.year(), time.month(), time.day()))
    }

    pub fn credit(&self, timestamp: &str) -> String {
        let date = timestamp.split('T').next().unwrap_or_default();
        format!("the Python package {} ({}), data as of {date}", self.release, self.licence)
    }
}
