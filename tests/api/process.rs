//! The real binary: flags, logs and signals.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, ChildStderr, Command, Stdio};

use reqwest::Method;
use tempfile::TempDir;

use crate::support::*;

fn visword(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_visword"));
    command.current_dir(folder).env_clear().env("VISWORD_LISTEN", "127.0.0.1:0");
    command.args(arguments.split_whitespace()).stderr(Stdio::piped());
    command
}

/// What a command that must fail says.
#[track_caller]
fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

struct Process {
    child: Child,
    stderr: BufReader<ChildStderr>,
    log: String,
    client: Client,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (mut stderr, mut log) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !log.contains("http://") && stderr.read_line(&mut log).unwrap() > 0 {}
        let address =
            log.split("http://").nth(1).unwrap_or(&log).split([' ', '"', '\n']).next().unwrap();
        let client = Client::new(address.parse().expect(&log));
        Self { child, stderr, log, client }
    }

    /// Sends SIGTERM, checks for a clean exit, and returns the log.
    fn terminate(mut self) -> String {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
        self.stderr.read_to_string(&mut self.log).unwrap();
        assert!(self.child.wait().unwrap().success(), "{}", self.log);
        std::mem::take(&mut self.log)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn visword_alone_serves_from_one_folder_until_sigterm() {
    let folder = TempDir::new().unwrap();
    let first = Process::start(&mut visword(&folder, ""));
    let vocabulary = first.client.build("", "1\n2\n");
    assert!(complaint(&mut visword(&folder, "serve")).contains("in use by another visword"));

    let probe = format!("health --listen {}", first.client.address);
    assert!(visword(&folder, &probe).output().unwrap().status.success());
    let (options, rows) = endless_job();
    let (job, _) = first.client.submit(options, rows);
    eventually(|| first.client.get(&job).ok()["state"] == "running");
    first.terminate();
    assert!(complaint(&mut visword(&folder, "health")).contains("no answer"));

    let second = Process::start(&mut visword(&folder, "serve --data-dir visword-data"));
    second.client.get(&vocabulary).status(200);
    assert!(!second.terminate().contains("died"));
}

#[test]
fn no_number_of_sigterms_fails_a_job_whose_threads_are_stuck() {
    let folder = TempDir::new().unwrap();
    let process = Process::start(&mut visword(&folder, ""));
    let dataset = process.client.post("/datasets", "").status(201).header("location");
    process.client.put(&format!("{dataset}/parts/a"), "1\n2\n").status(201);

    // Opening a pipe that no one writes to blocks for ever, as a hung disk would.
    let files = folder.path().join("visword-data/files").read_dir().unwrap();
    let rows =
        files.map(|file| file.unwrap().path()).find(|path| path.extension().is_some()).unwrap();
    let aside = folder.path().join("rows");
    std::fs::rename(&rows, &aside).unwrap();
    assert!(Command::new("mkfifo").arg(&rows).status().unwrap().success());
    let (job, _) = process.client.submit(&format!("dataset={}", id_of(&dataset)), "");
    let mut process = Some(process);
    for _ in 0..3 {
        let process = process.take().unwrap_or_else(|| Process::start(&mut visword(&folder, "")));
        eventually(|| process.client.get(&job).ok()["state"] == "running");
        let log = process.terminate();
        assert!(log.contains("job interrupted") && !log.contains("WARN"), "{log}");
    }
    std::fs::rename(&aside, &rows).unwrap();
    Process::start(&mut visword(&folder, "")).client.await_success(&job);
}

#[test]
fn flags_take_units_and_have_variables() {
    let folder = TempDir::new().unwrap();
    let process = Process::start(
        visword(&folder, "--max-upload 1KiB --memory-limit 3000000000")
            .env("VISWORD_IN_MEMORY", "1"),
    );
    process.client.post("/jobs", vec![b'1'; 1025]).problem(413, "too_large", &["1.0 KiB"]);
    assert_eq!(process.client.metric("visword_memory_limit_bytes"), 3e9);
    process.client.build("", "1");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn unsafe_or_senseless_flags_are_refused() {
    let folder = TempDir::new().unwrap();
    for (arguments, mention) in [
        ("--listen 0.0.0.0:0", "--allow-anonymous"),
        ("--api-key=", "--api-key"),
        ("--role worker", "--database-url"),
        ("--store-url file:///files", "--database-url"),
        ("--threads 0", "--threads"),
    ] {
        assert!(complaint(&mut visword(&folder, arguments)).contains(mention), "{arguments}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn json_logs_carry_request_ids_and_no_secret_is_ever_shown() {
    let folder = TempDir::new().unwrap();
    let secrets = [
        ("VISWORD_API_KEY", "secret-1"),
        ("VISWORD_READ_KEY", "secret-2"),
        ("RUST_LOG", "visword=trace,info"),
    ];
    let process = Process::start(visword(&folder, "--log-format json").envs(secrets));
    for key in ["secret-1", "secret-2", "secret-3"] {
        let request =
            process.client.request(Method::POST, "/jobs?wait=60").header("x-request-id", "traced");
        request.bearer_auth(key).body("1").send().unwrap();
    }
    let log = process.terminate();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["span"]["id"] == "traced" && line["status"] == 401),
        "{log}"
    );

    // A database that hangs up on its first caller.
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = database.local_addr().unwrap();
    std::thread::spawn(move || drop(database.accept()));
    let url = format!("postgres://user:secret-4@{address}/visword?sslpassword=secret-5");
    let url = ("VISWORD_DATABASE_URL", &url);
    let refusal = complaint(
        visword(&folder, &format!("--store-url file://{}", folder.path().display())).envs([url]),
    );
    let help = visword(&folder, "--help").envs(secrets).envs([url]).output().unwrap().stdout;
    assert!(refusal.contains("database"));
    assert!(![log, refusal, String::from_utf8(help).unwrap()].concat().contains("secret-"));
}
