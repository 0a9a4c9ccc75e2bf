//! What a pack may do besides prompting, and whether this user has agreed to it.
//!
//! Consent is kept in the user's own folder, as one empty file for each list of commands, so a
//! repository cannot grant it, and a pack whose commands change has to ask again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Pack, Place};
use crate::{Env, Result, files};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Powers {
    pub pack: String,
    /// Shell commands that it runs.
    pub commands: BTreeSet<String>,
    /// Environment variables that it puts in its prompt.
    pub reads: BTreeSet<String>,
}

impl Powers {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.reads.is_empty()
    }

    pub fn are_granted(&self, env: &Env) -> bool {
        self.is_empty() || self.receipt(env).is_ok_and(|receipt| receipt.is_file())
    }

    pub fn grant(&self, env: &Env) -> Result<()> {
        if self.are_granted(env) { Ok(()) } else { files::write(&self.receipt(env)?, "") }
    }

    fn receipt(&self, env: &Env) -> Result<PathBuf> {
        let digest = Sha256::digest(serde_json::json!(self).to_string());
        Ok(env.config_dir()?.join("trusted-packs").join(format!("{digest:x}")))
    }
}

impl Pack {
    pub fn powers(&self) -> Powers {
        let commands = self.manifest.actions().filter_map(|action| action.command.clone());
        Powers { pack: self.name.clone(), commands: commands.collect(), reads: self.names().env }
    }

    pub fn is_trusted(&self, env: &Env) -> bool {
        self.place == Place::BuiltIn || self.powers().are_granted(env)
    }
}
