//! Checks error responses against the OpenAPI document.

use std::sync::LazyLock;

use reqwest::Method;
use serde_json::Value;

pub static OPENAPI: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(visword::http::openapi_json()).unwrap());

/// Panics unless the operation at `method` and `path` lists the status and the code of `problem`.
pub fn assert_error_is_documented(method: &Method, path: &str, problem: &Value) {
    let code = problem["code"].as_str().unwrap();
    let mut paths = OPENAPI["paths"].as_object().unwrap().iter();
    let item = paths.find(|(template, _)| matches_template(path, template));
    let operation = item.and_then(|(_, item)| item.get(method.as_str().to_lowercase()));
    // A worker node serves only some of the documented routes.
    let Some(operation) = operation.filter(|_| code != "route_not_found") else { return };
    let description = &operation["responses"][problem["status"].to_string()]["description"];
    assert!(
        description.as_str().is_some_and(|codes| codes.contains(&format!("`{code}`"))),
        "{method} {path} returned {problem}, which src/http/route_errors.rs does not list"
    );
}

fn matches_template(path: &str, template: &str) -> bool {
    let segment_count = template.split('/').count();
    // A trailing name may contain slashes.
    let max_segments = if template.ends_with("{name}") { segment_count } else { usize::MAX };
    let segments: Vec<_> = path.splitn(max_segments, '/').collect();
    segments.len() == segment_count
        && template
            .split('/')
            .zip(segments)
            .all(|(expected, segment)| expected.starts_with('{') || expected == segment)
}
