//! The errors and examples in the OpenAPI document. The test client checks every error against it too.

use visword::service::Code;

use crate::support::*;

#[test]
fn every_error_code_is_documented_under_its_status() {
    let paths = OPENAPI["paths"].as_object().unwrap().values();
    let operations: Vec<_> = paths.flat_map(|item| item.as_object().unwrap().values()).collect();
    for &code in Code::ALL {
        let is_listed = operations.iter().any(|operation| {
            let description = &operation["responses"][code.status().to_string()]["description"];
            description.as_str().is_some_and(|codes| codes.contains(&format!("`{}`", code.name())))
        });
        // One belongs to no operation, and the other appears only in a failed job.
        let expected = !matches!(code, Code::MethodNotAllowed | Code::WorkerDied);
        assert_eq!(is_listed, expected, "{code:?} in src/http/route_errors.rs");
    }
}

#[test]
fn operation_lists_only_its_own_statuses() {
    let list_statuses = |path: &str, method: &str| {
        let responses = OPENAPI["paths"][path][method]["responses"].as_object().unwrap();
        responses.keys().cloned().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(list_statuses("/healthz", "get"), "200 403 500");
    assert_eq!(list_statuses("/jobs", "get"), "200 400 401 403 500 503");
    assert_eq!(list_statuses("/jobs/{id}", "delete"), "204 400 401 403 404 409 500 503 507");
}

#[test]
#[should_panic(expected = "does not list")]
fn undocumented_error_fails_the_test_client() {
    let problem = json!({"status": 404, "code": "job_not_found"});
    assert_error_is_documented(&reqwest::Method::GET, "/collections/a/images/b/c", &problem);
}

#[test]
fn json_example_builds_a_vocabulary() {
    let server = Server::start();
    let example =
        &OPENAPI["paths"]["/jobs"]["post"]["requestBody"]["content"]["application/json"]["example"];
    let vocabulary = server.get(&server.build("words=2", example.to_string())).ok();
    assert_eq!(vocabulary["words"], 2);
    assert_eq!(vocabulary["input"]["rows"], example["descriptors"].as_array().unwrap().len());
}
