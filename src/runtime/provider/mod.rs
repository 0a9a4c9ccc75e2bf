//! Model APIs that we call ourselves. Only the user's own settings can name one.

pub mod keys;
mod presets;

use genai::adapter::AdapterKind;
use keys::Key;
use presets::{PRESETS, Preset};
use reqwest::Url;

use super::models::{Maker, Prices, Serves, Tiers};
use crate::config::Config;
use crate::config::keys::runtime::{PROVIDERS, Price, ProviderEntry, Wire};
use crate::{Env, Error, Result, text};

/// A conversation is kept within these. Larger windows exist, but cost more for each token.
const HOSTED_CONTEXT: usize = 128_000;
const LOCAL_CONTEXT: usize = 32_000;

#[derive(Debug, Clone)]
pub struct Provider {
    pub id: String,
    pub url: Url,
    pub key: Option<Key>,
    /// The model to use when none is named.
    pub model: Option<String>,
    pub context_tokens: usize,
    /// Whether its models can call tools.
    pub tools: bool,
    /// Whether the user's settings name it.
    pub is_added: bool,
    pub key_variable: String,
    pub(super) adapter: AdapterKind,
    preset: Option<&'static Preset>,
}

impl Provider {
    /// The providers that the user added, and then the other presets.
    pub fn all(env: &Env, config: &Config) -> Result<Vec<Self>> {
        let (added, saved) = (config.get(&PROVIDERS)?, keys::load(env)?);
        let presets = PRESETS.iter().map(|preset| preset.id).filter(|id| !added.contains_key(*id));
        let ids = added.keys().map(String::as_str).chain(presets);
        ids.map(|id| Self::new(id, added.get(id), env, saved.get(id).map(String::as_str))).collect()
    }

    fn new(
        id: &str,
        entry: Option<&ProviderEntry>,
        env: &Env,
        saved_key: Option<&str>,
    ) -> Result<Self> {
        let preset = PRESETS.iter().find(|preset| preset.id == id);
        let given = entry.cloned().unwrap_or_default();
        let url = given.url.as_deref().or(preset.map(|preset| preset.url)).ok_or_else(|| {
            Error::new(format!("the provider `{id}` has no address"))
                .suggest(id, PRESETS.iter().map(|preset| preset.id))
                .hint(format!("give one with `squad providers add {id} --url URL`"))
        })?;
        let usual = preset.map(|preset| preset.key_variables).unwrap_or_default();
        let own = format!("{}_API_KEY", id.to_uppercase().replace('-', "_"));
        let variables = match &given.key_env {
            Some(variable) => vec![variable.as_str()],
            None if usual.is_empty() => vec![own.as_str()],
            None => usual.to_vec(),
        };
        let from_env = variables.iter().find_map(|name| Some(Key::new(env.get(name)?, Some(name))));
        Ok(Self {
            id: id.to_owned(),
            url: base_url(url).map_err(|error| error.during(format_args!("provider `{id}`")))?,
            key: from_env.or_else(|| saved_key.map(|key| Key::new(key, None))),
            model: given
                .model
                .as_deref()
                .map(str::trim)
                .filter(|model| !model.is_empty())
                .map(str::to_owned)
                .or_else(|| Some(preset?.model?.to_owned())),
            context_tokens: given.context_tokens.unwrap_or(match usual {
                [] => LOCAL_CONTEXT,
                _ => HOSTED_CONTEXT,
            }),
            tools: given.tools.unwrap_or(true),
            is_added: entry.is_some(),
            key_variable: variables[0].to_owned(),
            adapter: match given.wire {
                None => preset.map_or(AdapterKind::OpenAI, |preset| preset.adapter),
                Some(Wire::Openai) => AdapterKind::OpenAI,
                Some(Wire::Responses) => AdapterKind::OpenAIResp,
                Some(Wire::Anthropic) => AdapterKind::Anthropic,
                Some(Wire::Gemini) => AdapterKind::Gemini,
            },
            preset,
        })
    }

    /// Adds a provider to the user's settings, or changes the fields that `entry` has.
    pub fn add(env: &Env, id: &str, entry: &ProviderEntry) -> Result<()> {
        if id.is_empty() || text::slug(id, 40) != id || super::registry::is_reserved(id) {
            return Err(Error::new(format!("`{id}` cannot be a provider's id"))
                .hint("use lower-case letters, digits and `-`, and no agent's name; Gemini's API is `google`"));
        }
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
        };
        if !entry.key_env.as_deref().is_none_or(is_name) {
            return Err(Error::new("--key-env takes the upper-case name of a variable, not a key")
                .hint(format!("to save a key, run `squad providers set-key {id}`")));
        }
        Config::edit_user(env, |settings| {
            let name = format!("providers.{id}");
            let mut fields =
                settings.get(&name).and_then(|old| old.as_object()).cloned().unwrap_or_default();
            fields.extend(serde_json::json!(entry).as_object().cloned().unwrap_or_default());
            let merged = serde_json::from_value(fields.clone().into())
                .map_err(|cause| Error::new(format!("`{name}` in your settings: {cause}")))?;
            Self::new(id, Some(&merged), env, None)?;
            settings.set(&name, Some(fields.into()))
        })
    }

    /// Forgets a provider's settings and its saved key. Returns whether there were any.
    pub fn remove(env: &Env, id: &str) -> Result<bool> {
        let settings = Config::for_user(env, &[])?;
        let added = settings.user().get(PROVIDERS.setting.name);
        let was_added = added.is_some_and(|added| added.get(id).is_some());
        if was_added {
            Config::edit_user(env, |settings| settings.set(&format!("providers.{id}"), None))?;
        }
        Ok(keys::forget(env, id)? || was_added)
    }

    /// Whether it is a preset at its usual address, which takes no call without a key.
    pub fn is_hosted(&self) -> bool {
        self.preset.is_some_and(|preset| {
            !preset.key_variables.is_empty() && preset.url == self.url.as_str()
        })
    }

    pub fn require_key(&self) -> Result<()> {
        if self.key.is_none() && self.is_hosted() {
            return Err(
                Error::new(format!("there is no key for {}", self.id)).hint(self.key_hint())
            );
        }
        Ok(())
    }

    /// Whether the user has shown, by a key or a setting, that it can be used.
    pub fn is_ready(&self) -> bool {
        self.key.is_some() || self.is_added && !self.is_hosted()
    }

    pub fn key_hint(&self) -> String {
        format!("set {} or run `squad providers set-key {}`", self.key_variable, self.id)
    }

    pub fn no_model(&self) -> Error {
        Error::new(format!("{} has no default model", self.id))
            .hint(format!("pass --model, or run `squad providers add {} --model NAME`", self.id))
            .hint(format!("`squad models {}` lists its models", self.id))
    }

    pub fn serves(&self) -> Serves {
        let is_gateway = self.model.as_deref().and_then(Maker::of).is_some();
        self.preset
            .map_or(if is_gateway { Serves::Gateway } else { Serves::Own }, |preset| preset.serves)
    }

    pub fn tiers(&self) -> Tiers {
        self.preset.map_or(Tiers::NONE, |preset| preset.tiers)
    }

    /// A list price holds only at the maker's own address.
    pub(super) fn price(&self, model: &str, prices: &Prices) -> Option<Price> {
        prices.users(&format!("{}/{model}", self.id)).or_else(|| match self.serves() {
            Serves::Only(_) if self.is_hosted() => prices.at_maker(model),
            _ => prices.users(model),
        })
    }
}

/// The address that request paths are added to, from one as people paste it.
fn base_url(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    let mut url = Url::parse(text.trim()).ok().filter(is_plain).ok_or_else(|| {
        Error::new("its address is not an http or https URL without a password")
            .hint("an address looks like http://localhost:8080/v1")
    })?;
    let path = url.path().trim_end_matches('/');
    let calls = ["/chat/completions", "/messages", "/responses"];
    let path = match calls.iter().find_map(|call| path.strip_suffix(call)).unwrap_or(path) {
        "" => "/v1/".to_owned(),
        path => format!("{path}/"),
    };
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_paste_them() {
        for pasted in
            ["http://h:1", "http://h:1/v1", " http://h:1/v1/ ", "http://h:1/v1/chat/completions"]
        {
            assert_eq!(base_url(pasted).unwrap().as_str(), "http://h:1/v1/");
        }
        for bad in ["localhost:8080", "ftp://h", "https://me:secret@h/v1", ""] {
            assert!(!base_url(bad).unwrap_err().with_hints().contains("secret"));
        }
    }

    #[test]
    fn a_key_in_the_environment_beats_a_saved_one_and_goes_to_no_other_provider() {
        let env = Env::default().with("OPENAI_API_KEY", "from-env");
        let openai = Provider::new("openai", None, &env, Some("saved")).unwrap();
        assert_eq!(openai.key.unwrap().expose(), "from-env");
        let entry = ProviderEntry { url: Some("http://h".into()), ..ProviderEntry::default() };
        assert!(Provider::new("mine", Some(&entry), &env, None).unwrap().key.is_none());
    }

    #[test]
    fn a_list_price_holds_only_at_the_maker() {
        let price = |entry| {
            Provider::new("openai", entry, &Env::default(), None)
                .unwrap()
                .price("gpt-5.5", &Prices::default())
        };
        let proxy = ProviderEntry { url: Some("http://h".into()), ..ProviderEntry::default() };
        assert!(price(None).is_some() && price(Some(&proxy)).is_none());
    }
}
