//! What every handler is given.

use std::sync::Arc;

use crate::service::Service;

pub type App = axum::extract::State<Arc<Service>>;
