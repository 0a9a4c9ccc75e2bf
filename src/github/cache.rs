//! Answers kept on disk with their ETags. GitHub charges nothing for confirming one.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// An answer that has been dropped costs one request.
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Kept {
    /// The version that `body` is of.
    pub tag: String,
    /// The following page, which a 304 does not repeat.
    pub next: Option<String>,
    pub body: String,
}

/// Nothing here can fail: a cache that is unreadable or read-only is an empty one.
pub struct Cache(pub PathBuf);

impl Cache {
    pub fn get(&self, key: &str) -> Option<Kept> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    pub fn put(&self, key: &str, kept: &Kept) {
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(&self.0)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(&serde_json::to_vec(kept)?)?;
            Ok(file.persist(self.path(key)).map(drop)?)
        };
        write().ok();
    }

    pub fn prune(&self) {
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let age = file.metadata().and_then(|data| data.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.0.join(&format!("{:x}", Sha256::digest(key))[..32])
    }
}
