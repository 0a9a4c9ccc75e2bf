//! HTTP for the fake GitHub: the token, ETags, links to pages, and faults.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::routes::{Answer, Call, answer, refuse};
use super::world::{Exchange, World};

pub const TOKEN: &str = "token-of-the-fake-github";

pub enum Fault {
    /// The request is turned away with this status and these headers.
    Refuse(u16, Vec<(&'static str, String)>),
    /// The request is answered with status 200, these headers and this body, and does nothing.
    Answer(Vec<(&'static str, String)>, Vec<u8>),
    /// The request takes effect, and the answer is a 502.
    FailAfter,
    /// The request takes effect, and the connection breaks.
    BreakAfter,
}

pub fn listen() -> Server {
    // Connections inherit the option. Without it, each reply waits 40 ms between head and body.
    let socket = TcpStream::from(OwnedFd::from(TcpListener::bind("127.0.0.1:0").unwrap()));
    socket.set_nodelay(true).unwrap();
    Server::from_listener(TcpListener::from(OwnedFd::from(socket)), None).unwrap()
}

pub fn serve(server: &Server, world: &Mutex<World>, prefix: &str) {
    let mut transcript = std::env::var_os("SQUAD_TEST_EXCHANGES")
        .map(|folder| tempfile::NamedTempFile::new_in(folder).unwrap().keep().unwrap().0);
    for mut request in server.incoming_requests() {
        // A watcher that is killed leaves half a request.
        let Some(call) = read_call(&mut request, prefix) else { continue };
        let Ok(mut world) = world.lock() else { return };
        let line = format!("{} {}", call.method, call.path);
        let fault = (world.saboteur)(&line);
        let mut headers = Vec::new();
        let mut answer = match &fault {
            _ if header(&request, "Authorization") != Some(&format!("Bearer {TOKEN}")) => {
                refuse(401, "Bad credentials")
            }
            _ if header(&request, "User-Agent").is_none() => refuse(403, "Send a User-Agent"),
            Some(Fault::Answer(sent, _)) => {
                headers.clone_from(sent);
                answer(200, Value::Null)
            }
            Some(Fault::Refuse(status, sent)) => {
                headers.clone_from(sent);
                refuse(*status, "Not now")
            }
            _ => {
                let answer = world.route(&call);
                if let Some(file) = &mut transcript {
                    let Call { method, path, query, body } = &call;
                    let exchange = json!({"method": method, "path": path, "query": query, "sent": body, "status": answer.status, "reply": answer.body});
                    file.write_all(format!("{exchange}\n").as_bytes()).unwrap();
                }
                answer
            }
        };
        if let Some(Fault::FailAfter) = fault {
            answer = refuse(502, "Server Error");
        }
        let (status, body) = match &fault {
            Some(Fault::Answer(_, body)) => (200, body.clone()),
            _ => {
                let (status, body) = dress(answer, &call, &request, &world.api, &mut headers);
                (status, body.into_bytes())
            }
        };
        world.exchanges.push(Exchange { at: Instant::now(), line, status });
        drop(world);
        if let Some(Fault::BreakAfter) = fault {
            let mut connection = request.into_writer();
            connection.write_all(b"\0\r\n\r\n").and_then(|()| connection.flush()).ok();
            continue;
        }
        let mut response =
            Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
        for (name, value) in headers {
            response.add_header(Header::from_bytes(name, value).unwrap());
        }
        request.respond(response).ok();
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request
        .headers()
        .iter()
        .find(|header| header.field.equiv(name))
        .map(|header| header.value.as_str())
}

fn read_call(request: &mut Request, prefix: &str) -> Option<Call> {
    let mut body = String::new();
    request.as_reader().read_to_string(&mut body).ok()?;
    let url = reqwest::Url::parse(&format!("http://github.test{}", request.url())).ok()?;
    let path = match url.path().strip_prefix(prefix.trim_end_matches("/v3")) {
        Some("/graphql") => "/graphql",
        _ => url.path().strip_prefix(prefix).filter(|path| *path != "/graphql").unwrap_or("/"),
    };
    Some(Call {
        method: request.method().to_string(),
        path: path.to_owned(),
        query: url.query_pairs().into_owned().collect(),
        body: if body.is_empty() { Value::Null } else { serde_json::from_str(&body).ok()? },
    })
}

/// The status and body to send. As on GitHub, a 304 has no `Link`.
fn dress(
    answer: Answer,
    call: &Call,
    request: &Request,
    api: &str,
    headers: &mut Vec<(&'static str, String)>,
) -> (u16, String) {
    let body = match answer.body {
        Value::Null => String::new(),
        Value::String(text) => text,
        json => json.to_string(),
    };
    if answer.status == 302 {
        headers.push(("Location", body));
        return (302, String::new());
    }
    if call.method == "GET" && answer.status == 200 {
        let mut hasher = DefaultHasher::new();
        body.hash(&mut hasher);
        let etag = format!("W/\"{:x}\"", hasher.finish());
        headers.push(("ETag", etag.clone()));
        if header(request, "If-None-Match") == Some(&etag) {
            return (304, String::new());
        }
    }
    if answer.has_next_page {
        let mut query = call.query.clone();
        query.insert("page".into(), (call.page_number() + 1).to_string());
        let next = reqwest::Url::parse_with_params(&format!("{api}{}", call.path), query).unwrap();
        headers.push(("Link", format!("<{next}>; rel=\"next\"")));
    }
    (answer.status, body)
}
