//! Connecting to S3.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::prefix::PrefixStore;
use object_store::{RetryConfig, path::Path};
use url::Url;

use super::{Error, s3_timeouts};

/// Opens `s3://bucket/prefix` with the settings in the `AWS_*` variables.
pub(super) fn open(url: &Url) -> Result<PrefixStore<AmazonS3>, Error> {
    // This fails only when a provider is installed already.
    #[allow(deprecated, reason = "sqlx uses ring too, and one cryptography library is enough")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = AmazonS3Builder::from_env();
    require_credentials(&builder)?;
    let endpoint =
        [Key::S3Endpoint, Key::Endpoint].iter().find_map(|key| builder.get_config_value(key));
    let plain_http = endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"));
    // A caller is better served by a prompt 503 than by minutes of retries.
    let retry =
        RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(5), ..Default::default() };
    let bucket = builder
        .with_bucket_name(url.host_str().unwrap_or_default())
        .with_allow_http(plain_http)
        .with_retry(retry)
        .with_http_connector(s3_timeouts::Connector)
        .build()?;
    let prefix = Path::from_url_path(url.path()).map_err(object_store::Error::from)?;
    Ok(PrefixStore::new(bucket, prefix))
}

/// The sets of variables that name credentials: keys, a web identity, an ECS task's role, and EKS
/// Pod Identity.
const CREDENTIALS: [&[Key]; 4] = [
    &[Key::AccessKeyId, Key::SecretAccessKey],
    &[Key::WebIdentityTokenFile, Key::RoleArn],
    &[Key::ContainerCredentialsRelativeUri],
    &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
];

/// Without a whole set, the client would go and ask the instance metadata service.
fn require_credentials(builder: &AmazonS3Builder) -> Result<(), Error> {
    let is_set = |key| builder.get_config_value(key).is_some();
    if CREDENTIALS.iter().any(|keys| keys.iter().all(is_set)) {
        return Ok(());
    }
    Err(Error::Failed(
        "an s3:// store needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
         or AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN, or run with an ECS task role \
         (AWS_CONTAINER_CREDENTIALS_RELATIVE_URI) or EKS Pod Identity \
         (AWS_CONTAINER_CREDENTIALS_FULL_URI and AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE)"
            .into(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No client is built here, so nothing is asked for credentials.
    #[test]
    fn a_whole_set_of_credentials_must_be_given() {
        let suffice = |names: &[&str]| {
            let set = |builder: AmazonS3Builder, name: &&str| {
                builder.with_config(format!("aws_{name}").parse().unwrap(), "value")
            };
            require_credentials(&names.iter().fold(AmazonS3Builder::new(), set)).is_ok()
        };
        assert!(!suffice(&[]));
        assert!(suffice(&["container_credentials_relative_uri"]));
        for pair in [
            ["access_key_id", "secret_access_key"],
            ["web_identity_token_file", "role_arn"],
            ["container_credentials_full_uri", "container_authorization_token_file"],
        ] {
            assert!(suffice(&pair) && !suffice(&pair[..1]) && !suffice(&pair[1..]), "{pair:?}");
        }
    }
}
