//! A running service, and a client plain enough to send what no HTTP library would.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::{BINARY, ROUTE, Scratch, fixed_route};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Server {
    child: Child,
    log: tempfile::NamedTempFile,
    pub address: SocketAddr,
    /// Header lines for every request.
    pub headers: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Server {
    pub fn start(scratch: &Scratch, arguments: &str) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let child = Command::new(BINARY)
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(arguments.split_whitespace())
            .current_dir(scratch.path(""))
            .env_clear()
            .stdin(Stdio::null())
            .stderr(File::create(log.path()).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self { child, log, address: ([127, 0, 0, 1], 0).into(), headers: String::new() };
        wait_until("the service to listen", || {
            assert!(server.child.try_wait().unwrap().is_none(), "{}", server.log());
            !server.logged("listening").is_empty()
        });
        server.address = server.logged("listening")[0]["address"].as_str().unwrap().parse().unwrap();
        server
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// The entries whose message starts so.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let log = self.log();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["message"].as_str().unwrap().starts_with(message)).collect()
    }

    pub fn open(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        stream
    }

    pub fn head(&self, method: &str, target: &str, length: usize) -> String {
        format!(
            "{method} {target} HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n{}\r\n",
            self.headers
        )
    }

    pub fn get(&self, target: &str) -> Reply {
        Reply::read(&self.open(self.head("GET", target, 0)))
    }

    pub fn post(&self, target: &str, body: impl AsRef<[u8]>) -> Reply {
        let head = self.head("POST", target, body.as_ref().len());
        Reply::read(&self.open([head.as_bytes(), body.as_ref()].concat()))
    }

    pub fn metric(&self, name: &str) -> Option<f64> {
        self.get("/metrics").text().lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    }

    #[track_caller]
    pub fn assert_serves(&self) {
        let reply = self.post("/v1/filter", ROUTE);
        assert_eq!((reply.status, reply.text()), (200, fixed_route().as_str()));
    }

    pub fn terminate(&self) {
        let kill = format!("kill -s TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the service to exit", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    pub fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> =
            (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let status = head[0].split(' ').nth(1).unwrap().parse().unwrap();
        let fields = head[1..].iter().map(|line| line.split_once(": ").unwrap());
        let headers: HashMap<_, _> =
            fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        Self { status, headers, body }
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        assert_eq!(self.headers["content-type"], "application/problem+json");
        let problem = self.json();
        assert_eq!((&problem["status"], &problem["code"]), (&status.into(), &code.into()), "{problem}");
        problem
    }
}
