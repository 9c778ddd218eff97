//! `visword serve`, and the probe `visword health`.

use std::error::Error;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use clap::{Args, ValueEnum};
use tokio::net::TcpSocket;
use tracing_subscriber::EnvFilter;

use super::resources::{ResourceArgs, connection_limit};
use super::status::as_flags;
use crate::http::{self, Access};
use crate::service::{Config, Faults, NodeLimits, NodeRole, Service};
use crate::store::Location;

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// Connections that the system keeps waiting, so that a burst of them is not dropped.
const BACKLOG: u32 = 4096;

#[derive(Args)]
pub struct HealthArgs {
    /// The service's address; port 0 lets the system choose
    #[arg(long, env = "VISWORD_LISTEN", default_value = "127.0.0.1:8080", value_name = "HOST:PORT", value_parser = address)]
    listen: SocketAddr,
}

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    address: HealthArgs,
    /// The folder for SQLite and files [default: ./visword-data]
    #[arg(long, env = "VISWORD_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    /// Keep nothing once the process ends
    #[arg(long, env = "VISWORD_IN_MEMORY", value_parser = BoolishValueParser::new())]
    in_memory: bool,
    /// For several nodes: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "VISWORD_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    /// For several nodes: s3://BUCKET/PREFIX, set up by the AWS_* variables, or a shared file:///FOLDER
    #[arg(long, env = "VISWORD_STORE_URL", hide_env_values = true, value_name = "URL")]
    store_url: Option<String>,
    /// What this node does, among several
    #[arg(long, env = "VISWORD_ROLE", value_enum, default_value_t)]
    role: NodeRole,
    /// Jobs at once [default: 2, or 1 on one thread]
    #[arg(long, env = "VISWORD_WORKERS", value_name = "N")]
    workers: Option<NonZeroU16>,
    #[command(flatten)]
    resources: ResourceArgs,
    /// The key that allows everything, sent as `Authorization: Bearer KEY`
    #[arg(long, env = "VISWORD_API_KEY", hide_env_values = true, value_name = "KEY", value_parser = NonEmptyStringValueParser::new())]
    api_key: Option<String>,
    /// A key that allows only reads, lookups, encodings, evaluations and searches
    #[arg(long, env = "VISWORD_READ_KEY", hide_env_values = true, value_name = "KEY", value_parser = NonEmptyStringValueParser::new())]
    read_key: Option<String>,
    /// Listen beyond loopback without a key
    #[arg(long, env = "VISWORD_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new())]
    allow_anonymous: bool,
    /// The longest request body, in bytes or with a unit
    #[arg(long, env = "VISWORD_MAX_UPLOAD", default_value = "4GiB", value_name = "SIZE")]
    max_upload: ByteSize,
    /// How long an idle connection stays open; set it above your load balancer's
    #[arg(long, env = "VISWORD_KEEP_ALIVE", default_value = "75", value_name = "SECONDS")]
    keep_alive: NonZeroU32,
    /// How log lines are written to stderr; RUST_LOG chooses which
    #[arg(long, env = "VISWORD_LOG_FORMAT", value_enum, default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn address(text: &str) -> io::Result<SocketAddr> {
    text.to_socket_addrs()?.next().ok_or_else(|| io::Error::other("the host has no address"))
}

impl ServeArgs {
    fn location(&self) -> Result<Location, &'static str> {
        match (self.database_url.clone(), self.store_url.clone()) {
            (Some(_), Some(_)) if self.in_memory => Err("--in-memory and --database-url conflict"),
            (Some(database_url), Some(store_url)) => {
                let spool = self
                    .data_dir
                    .as_ref()
                    .map_or_else(std::env::temp_dir, |folder| folder.join("spool"));
                Ok(Location::Shared { database_url, store_url, spool })
            }
            (Some(_), None) | (None, Some(_)) => {
                Err("--database-url and --store-url go together; give both")
            }
            (None, None) if self.role != NodeRole::All => {
                Err("--role is for several nodes, so it needs --database-url and --store-url")
            }
            (None, None) if self.in_memory => Ok(Location::Memory),
            (None, None) => {
                Ok(Location::Folder(self.data_dir.clone().unwrap_or("visword-data".into())))
            }
        }
    }

    fn config(&self) -> Result<Config, Box<dyn Error>> {
        let threads = self.resources.threads()?;
        let limits = NodeLimits::default();
        Ok(Config {
            location: self.location()?,
            role: self.role,
            workers: self.workers.map_or(threads.min(2), |workers| workers.get().into()),
            threads,
            max_upload: self.max_upload.0,
            memory_limit: self
                .resources
                .memory_limit()
                .map_err(|it| it.message(&as_flags("--")))?,
            limits: NodeLimits {
                connections: connection_limit(limits.connections)?,
                header_timeout: Duration::from_secs(self.keep_alive.get().into()),
                ..limits
            },
            faults: Faults::default(),
        })
    }

    fn access(&self) -> Result<Access, String> {
        let listen = self.address.listen;
        let access = Access::new(self.api_key.as_deref(), self.read_key.as_deref(), listen.ip());
        if access.is_open_to_all() && !self.allow_anonymous {
            return Err(format!(
                "refusing to listen on {listen}, beyond loopback, without a key; \
                 set --api-key (VISWORD_API_KEY), or pass --allow-anonymous to let anyone in"
            ));
        }
        Ok(access)
    }
}

pub fn serve(args: ServeArgs) -> Result<(), Box<dyn Error>> {
    let (config, access) = (args.config()?, args.access()?);
    start_logging(args.log_format);
    super::allocator::restart_with_settings(config.threads);
    // Short lookups compute on the global pool; longer work makes its own.
    rayon::ThreadPoolBuilder::new()
        .num_threads(config.threads)
        .thread_name(|index| format!("lookup-{index}"))
        .build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(config.threads)
        .max_blocking_threads(config.count_blocking_threads())
        .enable_all()
        .build()?;
    let result = runtime.block_on(run(args.address.listen, config, access));
    // Whatever is still computing has no one left to answer.
    runtime.shutdown_background();
    result
}

async fn run(listen: SocketAddr, config: Config, access: Access) -> Result<(), Box<dyn Error>> {
    let shutdown = shutdown_signal()?;
    let (threads, workers, memory_limit) =
        (config.threads, config.workers, ByteSize(config.memory_limit));
    let connections = config.limits.connections;
    let socket = bind(listen).map_err(|error| format!("cannot listen on {listen}: {error}"))?;
    let service = Service::start(config).await?;
    // The system's temporary folder is often a tmpfs, whose files would take memory that no one counts.
    let _ = tempfile::env::override_temp_dir(service.spool_folder());
    let listener = socket.listen(BACKLOG)?;
    tracing::info!(threads, workers, %memory_limit, connections, "listening on http://{}", listener.local_addr()?);
    http::serve(listener, service, access, shutdown).await;
    Ok(())
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Lets a restart take the port while the last run's connections are still winding down.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,visword=info".into());
    // That module logs the values of URL parameters it does not know, such as `sslpassword`.
    let filter = filter.add_directive("sqlx_postgres::options=off".parse().expect("a directive"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    match format {
        LogFormat::Text => logs.with_target(false).with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
}

#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

/// Asks the local service for `/readyz`, so that a container image needs no HTTP client.
pub fn health(args: &HealthArgs) -> Result<(), Box<dyn Error>> {
    let mut address = args.listen;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let status =
        status_line(address).map_err(|error| format!("no answer from {address}: {error}"))?;
    match status.split(' ').nth(1) {
        Some("200") => Ok(()),
        _ => Err(format!("{address} is not ready: {}", status.trim()).into()),
    }
}

fn status_line(address: SocketAddr) -> io::Result<String> {
    let mut stream = TcpStream::connect_timeout(&address, PROBE_TIMEOUT)?;
    stream.set_read_timeout(Some(PROBE_TIMEOUT))?;
    stream.write_all(
        format!("GET /readyz HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").as_bytes(),
    )?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(line)
}
