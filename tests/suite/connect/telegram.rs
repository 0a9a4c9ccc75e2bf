//! `squad chat --telegram`, against the fake Bot API.

use std::fs::File;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::json;
use tiny_http::{Header, Response, Server};

use super::{BUILDER, branch, told, with_checkpoint};
use crate::support::telegram::{TOKEN, Telegram};
use crate::support::{Project, wait_for};

const ANN: u64 = 7;
const PRIVATE: i64 = 7;
const FORUM: i64 = -100;

fn connected(project: Project, telegram: &Telegram) -> Project {
    project
        .with_env("TELEGRAM_BOT_TOKEN", TOKEN)
        .with_env("SQUAD_TELEGRAM_API_URL", &telegram.url)
        .with_env("SQUAD_TRANSCRIPTION_URL", format!("{}/v1", telegram.url))
        .with_env("SQUAD_TELEGRAM_USERS", ANN.to_string())
        .with_env("SQUAD_TELEGRAM_CHATS", FORUM.to_string())
}

/// Killed, with no chance to tidy up, when it is dropped.
struct Bot(Child);

impl Bot {
    fn start(project: &Project, agent: &str) -> Self {
        let log =
            File::options().create(true).append(true).open(project.home.join("bot.log")).unwrap();
        let mut command = project.command("squad");
        command.args(["chat", "--telegram", "--agent-cmd", &project.agent(agent)]);
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn log(project: &Project) -> String {
    project.read(project.home.join("bot.log"))
}

#[test]
fn a_request_goes_from_message_to_approval_to_branch_across_a_restart() {
    let telegram = Telegram::start();
    telegram.state().forgetful = true;
    let project = connected(with_checkpoint(), &telegram);
    let agent = format!("env >> \"$HOME/told-env\"; echo picture > shot.png{BUILDER}");

    let bot = Bot::start(&project, &agent);
    telegram.say(ANN, FORUM, "/pipeline@team_bot checked a cart");
    let first = telegram.expect("build waits for your approval");
    assert_eq!(first["message_thread_id"], 77);
    assert!(first["text"].as_str().unwrap().lines().next().unwrap().ends_with(" Tester"));
    wait_for("the picture", || !telegram.calls("sendPhoto").is_empty());
    telegram.press(ANN, &first, 1);
    telegram.expect("What must change");
    drop(bot);

    let bot = Bot::start(&project, &agent);
    telegram.message(ANN, FORUM, json!({"text": "Make it blue", "message_thread_id": 77}));
    telegram.expect("was sent back");
    wait_for("the second result", || {
        telegram
            .calls("sendMessage")
            .iter()
            .any(|sent| sent["reply_markup"].is_object() && *sent != first)
    });
    let second = telegram
        .calls("sendMessage")
        .into_iter()
        .rfind(|sent| sent["reply_markup"].is_object())
        .unwrap();
    assert!(told(&project, "build").contains("Make it blue"));
    telegram.press(ANN, &first, 0);
    telegram.expect("answered already");
    drop(bot);

    telegram.press(8, &second, 0);
    telegram.press(ANN, &second, 0);
    let _bot = Bot::start(&project, &agent);
    telegram.expect("not on this bot's list");
    assert_eq!(telegram.expect("is done")["message_thread_id"], 77);
    assert_eq!(project.git(["show", &format!("{}:finish.txt", branch(&project))]), "made");
    project.squad(["dashboard"]).success().says("approved by Ann (Telegram user 7)");
    assert_eq!(telegram.calls("createForumTopic").len(), 1);
    assert!(!log(&project).contains(TOKEN) && !told(&project, "env").contains(TOKEN));
}

#[test]
fn nobody_is_served_until_they_are_listed_and_a_repository_cannot_list_them() {
    let telegram = Telegram::start();
    let project = connected(Project::with_team(), &telegram).with_env("SQUAD_TELEGRAM_USERS", "");
    project.write(".squad/config.json", json!({"telegram": {"users": [ANN]}}).to_string());
    let _bot = Bot::start(&project, BUILDER);
    telegram.say(ANN, PRIVATE, "/help");
    wait_for("the refusal", || log(&project).contains("ignored Ann (Telegram user 7)"));
    assert!(log(&project).contains("nobody is served") && telegram.calls("sendMessage").is_empty());
}

#[test]
fn a_long_reply_is_split_and_sent_after_the_pause_that_telegram_asks_for() {
    let telegram = Telegram::start();
    let limit = json!({"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 2}});
    telegram.state().refusals.push_back((429, limit));
    let project = connected(Project::with_team(), &telegram);
    let _bot = Bot::start(&project, "seq 1 1500 | sed 's/$/ <a_b>/'");
    telegram.push("a_kind_of_update_from_the_future", json!({}));
    telegram.say(ANN, FORUM, "not for the bot");
    let asked = Instant::now();
    telegram.say(ANN, FORUM, "@team_bot count");
    telegram.expect("1500 <a_b>");
    assert!(asked.elapsed() >= Duration::from_secs(2));
    let sent = telegram.calls("sendMessage");
    let lines = sent.iter().flat_map(|sent| sent["text"].as_str().unwrap().lines()).skip(1);
    assert!(lines.eq((1..=1500).map(|number| format!("{number} <a_b>"))));
}

#[test]
fn photos_and_voice_notes_reach_the_member() {
    let telegram = Telegram::start();
    let project = connected(Project::with_team(), &telegram);
    project.write("logo.png", "the logo");
    let agent = r#"cat > "$HOME/told-chat"; echo "I see: $(cat .squad-attachments/*.jpg || true)"; echo 'PHOTO: logo.png'"#;
    let _bot = Bot::start(&project, agent);
    let size = |id: &str, width: u32| json!({"file_id": id, "file_unique_id": id, "width": width, "height": 9});
    telegram.message(
        ANN,
        PRIVATE,
        json!({"caption": "Why?", "photo": [size("small", 90), size("large", 900)]}),
    );
    telegram.expect("I see: bytes of large");
    assert!(told(&project, "chat").contains(".squad-attachments/"));

    let voice = |id: &str| json!({"voice": {"file_id": id, "file_unique_id": id, "duration": 2}});
    telegram.message(ANN, PRIVATE, voice("note"));
    telegram.expect("🎙 what was spoken");
    telegram.expect("I see");
    assert!(told(&project, "chat").contains("what was spoken"));
    assert!(telegram.calls("transcribe")[0]["form"].as_str().unwrap().contains("bytes of note"));
    assert!(telegram.calls("sendPhoto")[0]["form"].as_str().unwrap().contains("the logo"));

    telegram.message(ANN, PRIVATE, voice("gone"));
    assert!(!telegram.expect("cannot download").to_string().contains(TOKEN));
}

#[test]
fn a_missing_or_wrong_token_is_named() {
    let telegram = Telegram::start();
    let project = connected(Project::with_team(), &telegram);
    project
        .with_env("TELEGRAM_BOT_TOKEN", "")
        .squad(["chat", "--telegram"])
        .exits(1)
        .says("TELEGRAM_BOT_TOKEN");
    let outcome =
        project.with_env("TELEGRAM_BOT_TOKEN", "1:wrong-token").squad(["chat", "--telegram"]);
    assert!(!outcome.exits(1).says("check the bot's token").stderr.contains("wrong-token"));
}

#[test]
fn what_was_meant_for_a_deleted_topic_goes_to_the_group() {
    let telegram = Telegram::start();
    let gone = "Bad Request: message thread not found";
    let gone = json!({"ok": false, "error_code": 400, "description": gone});
    telegram.state().refusals.push_back((400, gone));
    let project = connected(Project::with_team(), &telegram);
    let _bot = Bot::start(&project, BUILDER);
    telegram.message(ANN, FORUM, json!({"text": "/help", "message_thread_id": 77}));
    assert_eq!(telegram.expect("/status")["message_thread_id"], json!(null));
}

#[test]
fn a_document_is_refused_aloud_and_an_old_photo_stays_only_for_its_run() {
    let telegram = Telegram::start();
    let project = connected(Project::with_team(), &telegram);
    let bot = Bot::start(&project, BUILDER);
    let file = json!({"file_id": "a", "file_unique_id": "a", "width": 9, "height": 9});
    telegram.message(ANN, PRIVATE, json!({"caption": "/run Fix this", "document": file}));
    telegram.expect("only text, photos and voice notes");
    for (caption, answer) in [("/status", "no runs yet"), ("/run tester, fix this", "is done")] {
        telegram.message(ANN, PRIVATE, json!({"caption": caption, "photo": [file]}));
        telegram.expect(answer);
    }
    drop(bot);

    let photos = || {
        let files = walkdir::WalkDir::new(project.root.join(".git/squad/teams")).into_iter();
        let paths = files.flatten().map(walkdir::DirEntry::into_path);
        paths.filter(|path| path.extension().is_some_and(|end| end == "jpg")).collect::<Vec<_>>()
    };
    assert_eq!(photos().len(), 2);
    for photo in photos() {
        File::open(photo).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let _bot = Bot::start(&project, BUILDER);
    wait_for("the second start", || telegram.calls("setMyCommands").len() == 2);
    assert_eq!(photos().len(), 1);
}

#[test]
fn a_report_is_sent_again_after_an_outage_but_not_for_a_receipt_of_an_unknown_shape() {
    let telegram = Telegram::start();
    let project = connected(Project::with_team(), &telegram);
    let agent = format!("until test -e \"$HOME/go\"; do sleep 0.1; done{BUILDER}");
    let _bot = Bot::start(&project, &agent);
    telegram.say(ANN, PRIVATE, "/run tester, build it");
    telegram.expect("Started run");
    let too_long = json!("x".repeat(21 << 20));
    let receipt = json!({"ok": true, "result": {"from_the_future": true}});
    telegram.state().refusals.extend([(502, too_long), (200, receipt)]);
    project.write(project.home.join("go"), "");
    telegram.expect("is done");
    assert!(log(&project).contains("limit of 20 MiB"));
    assert!(!json!(telegram.calls("sendMessage")).to_string().contains("I made"));
}

#[test]
fn a_redirect_does_not_take_the_token_along() {
    let [proxy, other] = [(); 2].map(|()| Server::http("127.0.0.1:0").unwrap());
    let url = |server: &Server| format!("http://{}", server.server_addr());
    let project = Project::with_team()
        .with_env("TELEGRAM_BOT_TOKEN", TOKEN)
        .with_env("SQUAD_TELEGRAM_API_URL", url(&proxy));
    let _bot = Bot::start(&project, BUILDER);
    let next = |server: &Server| server.recv_timeout(Duration::from_secs(60)).unwrap().unwrap();
    let location = Header::from_bytes("Location", url(&other)).unwrap();
    next(&proxy).respond(Response::empty(302).with_header(location)).unwrap();
    let request = next(&other);
    assert!(request.headers().iter().all(|header| !header.value.as_str().contains(TOKEN)));
}
