//! Whose words may start work. Write access, as the permission API reports it, is the one test.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::Timestamp;

use super::labels::INTAKE;
use crate::Result;
use crate::github::{Client, Issue, User};

/// Who has write access. It remembers its answers, so each round takes a new one.
pub struct People<'a> {
    pub client: &'a Client,
    writers: RefCell<HashMap<String, bool>>,
}

/// A writer's word for an issue.
#[derive(Debug, Clone)]
pub struct Vouch {
    pub by: String,
    /// Failures before this are forgiven: giving the label again is how a person says "go on".
    pub at: Timestamp,
}

pub enum Standing {
    Trusted(Vouch),
    /// With what would change that.
    Untrusted(&'static str),
}

impl<'a> People<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, writers: RefCell::default() }
    }

    pub fn can_write(&self, user: Option<&User>) -> Result<bool> {
        let Some(user) = user else { return Ok(false) };
        if let Some(&known) = self.writers.borrow().get(&user.login) {
            return Ok(known);
        }
        let can_write = self.client.can_write(user)?;
        self.writers.borrow_mut().insert(user.login.clone(), can_write);
        Ok(can_write)
    }

    /// Whether work may start on the text in `issue`. The history is read after that text was, so
    /// no edit can fall between the two.
    pub fn standing(&self, issue: &Issue) -> Result<Standing> {
        let events = self.client.events(issue.number)?;
        let labelled = events.iter().rfind(|event| event.is_about("labeled", INTAKE));
        let labelled = labelled.filter(|_| issue.has_label(INTAKE));
        let words = (labelled.map(|event| (&event.actor, event.created_at)).into_iter())
            .chain([(&issue.user, issue.created_at)]);
        let mut vouch = None;
        for (user, at) in words {
            if vouch.is_none() && self.can_write(user.as_ref())? {
                vouch = user.as_ref().map(|user| Vouch { by: user.login.clone(), at });
            }
        }
        let Some(vouch) = vouch else {
            return Ok(Standing::Untrusted("needs the squad label from someone with write access"));
        };
        let renames = events.into_iter().filter(|event| event.event == "renamed");
        let edits = self.client.edits(issue)?.into_iter().map(|edit| (edit.editor, edit.at));
        for (editor, at) in renames.map(|event| (event.actor, event.created_at)).chain(edits) {
            // Times are in whole seconds, so an edit in the label's second may have followed it.
            if at >= vouch.at && !self.can_write(editor.as_ref())? {
                return Ok(Standing::Untrusted(
                    "edited by an outsider; needs the squad label again",
                ));
            }
        }
        Ok(Standing::Trusted(vouch))
    }
}
