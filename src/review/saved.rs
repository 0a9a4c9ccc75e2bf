//! Records on disk: saving, listing and finding them.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{FOLDER, Record};
use crate::{Error, Result, Workspace, clock, files, text};

/// A record and its file.
#[derive(Debug, Clone, Serialize)]
pub struct Saved {
    /// The file's name, without `.md`.
    pub id: String,
    pub path: PathBuf,
    #[serde(flatten)]
    pub record: Record,
}

impl Record {
    pub fn save(&self, workspace: &Workspace) -> Result<Saved> {
        let stamp = clock::file_stamp(self.created.unwrap_or_default());
        let id = format!("{stamp}-{}-{}", text::slug(&self.template, 30), clock::nonce(4));
        let (store, file) = (workspace.project_store(), format!("{FOLDER}/{id}.md"));
        store.add(&file, &self.file_text())?;
        Ok(Saved { id, path: store.path(&file)?, record: self.clone() })
    }
}

impl Saved {
    /// The project's reviews, newest first.
    pub fn list(workspace: &Workspace) -> Result<Vec<Self>> {
        let store = workspace.project_store();
        let mut all = Vec::new();
        for item in store.list(FOLDER)?.iter().filter(|item| item.is_markdown()) {
            all.extend(Self::read(&store.path(&item.path)?)?);
        }
        all.sort_by(|a, b| (b.record.created, &b.id).cmp(&(a.record.created, &a.id)));
        Ok(all)
    }

    /// By path, by id or a part that only one id has, or else the newest.
    pub fn find(workspace: &Workspace, typed: Option<&str>) -> Result<Self> {
        if let Some(path) =
            typed.map(|typed| workspace.cwd.join(typed)).filter(|path| path.is_file())
        {
            return Self::read(&files::real_path(&path)?)?.ok_or_else(|| {
                Error::new(format!("{} is not a review", path.display()))
                    .hint("a review's front matter has `docType: review`")
            });
        }
        let mut found = Self::list(workspace)?;
        let Some(typed) = typed.map(|typed| typed.trim_end_matches(".md")) else {
            let none = || Error::new("there is no review yet").hint("run `squad review code`");
            return found.into_iter().next().ok_or_else(none);
        };
        let is_exact = found.iter().any(|saved| saved.id == typed);
        found.retain(|saved| if is_exact { saved.id == typed } else { saved.id.contains(typed) });
        match <[Self; 1]>::try_from(found) {
            Ok([only]) => Ok(only),
            Err(found) => Err(Error::new(match found.len() {
                0 => format!("there is no review `{typed}`"),
                many => format!("`{typed}` is part of {many} reviews' ids"),
            })
            .hint("`squad review list` shows their ids")),
        }
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Record::parse(&files::read(path)?).map(|record| Self {
            id,
            path: path.to_owned(),
            record,
        }))
    }
}
