//! A list, read a page at a time by the links that GitHub gives.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client::{Client, Keep, Read, parse};
use crate::{Error, Result};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1_000;

/// From this page on, GitHub takes only the cursor in its own link, and no number.
const FIRST_UNNUMBERED: usize = 100;

pub(super) struct Pages<'a, T> {
    client: &'a Client,
    keep: Keep,
    field: Option<&'static str>,
    first: String,
    next: Option<String>,
    turned: usize,
    items: std::vec::IntoIter<T>,
}

impl<'a, T: DeserializeOwned> Pages<'a, T> {
    pub fn new(client: &'a Client, url: &str) -> Self {
        let joint = if url.contains('?') { '&' } else { '?' };
        let first = format!("{url}{joint}per_page={PAGE_SIZE}");
        let (next, items) = (Some(first.clone()), Vec::new().into_iter());
        Self { client, keep: Keep::Yes, field: None, first, next, turned: 0, items }
    }

    /// For a list that is one field of each page.
    pub fn within(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    /// For a list that will not be read again.
    pub fn unkept(self) -> Self {
        Self { keep: Keep::No, ..self }
    }

    fn turn(&mut self, url: &str, keep: Keep) -> Result<()> {
        if self.turned == MAX_PAGES {
            return Err(Error::new(format!(
                "a list on GitHub is over the limit of {MAX_PAGES} pages"
            )));
        }
        let (body, link, unchanged) = match self.client.read(url, keep)? {
            Read::Found { body, next, unchanged } => (body, next, unchanged),
            Read::Absent(error) => return Err(error),
        };
        let items: Vec<T> = match self.field {
            Some(field) => parse(&parse::<Value>(&body)?[field].to_string())?,
            None => parse(&body)?,
        };
        let following = self.turned + 2;
        self.next = match link {
            Some(link) => Some(self.on_our_host(link)),
            // A full last page stays the same when a page is added after it.
            None if !unchanged || items.len() < PAGE_SIZE => None,
            None if following < FIRST_UNNUMBERED => {
                Some(format!("{}&page={following}", self.first))
            }
            None => return self.turn(url, Keep::No),
        };
        (self.turned, self.items) = (self.turned + 1, items.into_iter());
        Ok(())
    }

    /// Behind a proxy, links name the host that the proxy stands for. The token must not go there.
    fn on_our_host(&self, link: String) -> String {
        if link.starts_with(&format!("{}/", self.client.host().origin())) {
            return link;
        }
        let address = self.first.split('?').next().unwrap_or_default();
        format!("{address}?{}", link.split_once('?').map_or("", |(_, query)| query))
    }
}

impl<T: DeserializeOwned> Iterator for Pages<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            if let Some(item) = self.items.next() {
                return Some(Ok(item));
            }
            let url = self.next.take()?;
            if let Err(error) = self.turn(&url, self.keep) {
                return Some(Err(error));
            }
        }
    }
}
