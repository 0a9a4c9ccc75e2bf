//! Voice notes to text, through any server with OpenAI's `audio/transcriptions`.

use reqwest::multipart::{Form, Part};
use serde::Deserialize;

use super::api::Api;
use crate::config::Config;
use crate::config::keys::chat::{TRANSCRIPTION_KEY, TRANSCRIPTION_MODEL, TRANSCRIPTION_URL};
use crate::{Error, Result, ResultExt, secrets};

#[derive(Deserialize)]
struct Transcript {
    text: String,
}

pub fn transcribe(api: &Api, config: &Config, file_id: &str) -> Result<String> {
    let base = config.get(&TRANSCRIPTION_URL)?.ok_or_else(|| {
        Error::new("voice notes need a transcription server")
            .hint("`squad config set --user transcription.url URL` names one")
    })?;
    // The name tells the server the format. Telegram's own `.oga` is not one that all accept.
    let audio = Part::bytes(api.download(file_id)?).file_name("voice.ogg");
    let form = Form::new().text("model", config.get(&TRANSCRIPTION_MODEL)?).part("file", audio);
    let url = format!("{}/audio/transcriptions", base.trim_end_matches('/'));
    let mut request = api.http.post(url).multipart(form);
    if let Some(key) = config.get(&TRANSCRIPTION_KEY)? {
        secrets::remember(&key);
        request = request.bearer_auth(key);
    }
    let doing = "cannot transcribe the voice note";
    let Transcript { text } =
        serde_json::from_slice(&api.fetch(request).context(doing)?).context(doing)?;
    match text.trim() {
        "" => Err(Error::new("no words were heard in the voice note")),
        text => Ok(text.to_owned()),
    }
}
