//! Canned answers of STS, SSO, KMS, a container's agent and instance metadata. `e2e/` checks the signatures.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::SECRET;
use super::pulumi::DATA_KEY;

pub struct Mock {
    pub url: String,
    /// Each request in full: its first line, headers and body.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read_request(&stream) else { continue };
                let (status, body) = answer(&request);
                requests.lock().unwrap().push(request);
                let head = "connection: close\r\nx-aws-ec2-metadata-token-ttl-seconds: 600";
                let _ = write!(stream, "HTTP/1.1 {status} -\r\n{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            }
        });
        mock
    }

    pub fn requests_with(&self, part: &str) -> Vec<String> {
        self.requests.lock().unwrap().iter().filter(|request| request.contains(part)).cloned().collect()
    }

    pub fn assumed(&self) -> Vec<String> {
        self.requests_with("Action=AssumeRole&")
    }
}

fn read_request(stream: &TcpStream) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        reader.read_line(&mut request).ok().filter(|size| *size > 0)?;
    }
    let length = between(&request, "content-length: ", '\r').map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request).ok()?;
    Some(request)
}

fn between<'a>(text: &'a str, start: &str, end: char) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

/// A session of the role NAME has the key `ASIA-NAME`. The role `denied` refuses, and `brief` lasts five minutes.
fn answer(request: &str) -> (u16, String) {
    let role = between(request, "role%2F", '&').unwrap_or_default();
    let end = Timestamp::now().checked_add(SignedDuration::from_mins(if role == "brief" { 5 } else { 60 })).unwrap();
    let (expiration, token) = (end.strftime("%FT%TZ").to_string(), format!("session-{SECRET}"));
    let metadata = |id| json!({"Code": "Success", "AccessKeyId": id, "SecretAccessKey": SECRET, "Token": token, "Expiration": expiration});
    let action = between(request, "Action=", '&').unwrap_or_default();
    let sts = |fields| format!("<{action}Response><{action}Result>{fields}</{action}Result></{action}Response>");
    let body = match (action, between(request, " ", ' ').unwrap()) {
        ("GetCallerIdentity", _) => {
            let (account, resource) = match between(request, "Credential=", '/').unwrap() {
                "AKIAOTHER" => ("222222222222", "user/state".to_owned()),
                key if key.starts_with("ASIA-") => ("111111111111", format!("assumed-role/{}/ada", &key[5..])),
                _ => ("111111111111", "user/admin".to_owned()),
            };
            let service = if resource.starts_with("user") { "iam" } else { "sts" };
            let arn = format!("arn:aws:{service}::{account}:{resource}");
            sts(format!("<Account>{account}</Account><Arn>{arn}</Arn><UserId>ID:ada</UserId>"))
        }
        (_, _) if role == "denied" => {
            let sent = between(request, "x-amz-security-token: ", '\r').unwrap_or_default();
            let error = format!("<Code>AccessDenied</Code><Message>not trusted {sent}\nmore</Message>");
            return (403, format!("<ErrorResponse><Error>{error}</Error></ErrorResponse>"));
        }
        ("AssumeRole" | "AssumeRoleWithWebIdentity", _) => sts(format!(
            "<Credentials><AccessKeyId>ASIA-{role}</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey>\
             <SessionToken>{token}</SessionToken><Expiration>{expiration}</Expiration></Credentials>"
        )),
        _ if request.contains("TrentService.Decrypt") => json!({"Plaintext": DATA_KEY}).to_string(),
        (_, path) if path.starts_with("/federation/credentials") => json!({"roleCredentials": {
            "accessKeyId": "ASIA-sso", "secretAccessKey": SECRET, "sessionToken": token, "expiration": end.as_second() * 1000,
        }})
        .to_string(),
        (_, "/token") => json!({"accessToken": "refreshed", "expiresIn": 3600, "refreshToken": "next"}).to_string(),
        (_, "/container") => metadata("ASIA-container").to_string(),
        (_, "/latest/api/token" | "/latest/meta-data/iam/security-credentials/") => "node".to_owned(),
        (_, "/latest/meta-data/iam/security-credentials/node") => metadata("ASIA-instance").to_string(),
        (_, "/latest/meta-data/placement/region") => "cn-north-1".to_owned(),
        _ => return (404, String::new()),
    };
    (200, body)
}
