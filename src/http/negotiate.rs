//! Content negotiation.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use headers_accept::Accept;
use headers_core::Header;
use mediatype::{MediaType, MediaTypeBuf, names};

/// The choice whose media type the caller likes best. It is the first if they accept none, or send
/// no readable `Accept` header.
pub fn negotiate<T: Copy>(headers: &HeaderMap, choices: &[(&'static str, T)]) -> (&'static str, T) {
    let preferred = || {
        let accept = Accept::decode(&mut headers.get_all(ACCEPT).iter()).ok()?;
        let accept: Accept = accept.media_types().map(with_only_quality).collect();
        let parse = |(media_type, _): &(&'static str, T)| MediaType::parse(media_type).ok();
        let offers: Vec<_> = choices.iter().map(parse).collect::<Option<_>>()?;
        let best = accept.negotiate(&offers)?;
        offers.iter().position(|offer| offer == best)
    };
    choices[preferred().unwrap_or(0)]
}

/// Some clients add a `charset` to every media type, and no offer would then match.
fn with_only_quality(range: &MediaTypeBuf) -> MediaType<'_> {
    let mut range = range.to_ref();
    range.params.to_mut().retain(|(name, _)| *name == names::Q);
    range
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_preferred_media_type_wins() {
        for (accept, expected) in [
            ("*/*", 1),
            ("A/Second, a/first", 2),
            ("a/first; q=0.5, a/second", 2),
            ("a/second;q=0", 1),
            ("*/*, a/second", 2),
            ("a/second; charset=utf-8", 2),
            ("a/second;q=0.1, a/*", 1),
            ("a/first;q=0, */*", 2),
            ("text/html", 1),
            ("nonsense", 1),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]);
            assert_eq!(
                negotiate(&headers, &[("a/first", 1), ("a/second", 2)]).1,
                expected,
                "{accept}"
            );
        }
    }
}
