//! The HTTP interface: routes, errors, access, and the description of them all.

mod access;
mod body;
mod body_options;
mod conditional;
mod connection;
mod dataset_body;
mod hang_up;
mod idempotency_key;
mod negotiate;
mod observe;
mod openapi;
mod overview;
mod pages;
mod params;
mod problem;
mod resource_name;
mod route_errors;
mod router;
mod routes;
mod server;
mod state;
mod streaming;

pub use access::Access;
pub use openapi::{openapi_json, openapi_yaml};
pub use server::serve;
use state::App;
