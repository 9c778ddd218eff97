//! The JSON of a dataset with all its parts, of which only one page is in memory at a time.

use std::sync::Arc;

use axum::body::Body;
use futures_util::{StreamExt, TryStreamExt, future, stream};
use serde::Serialize;

use crate::service::{DatasetContents, DatasetTotals, Error, List, Part, Service};

/// A [`DatasetContents`]. Its totals are those of the parts that it lists, even while parts change.
pub async fn dataset_body(
    service: &Arc<Service>,
    id: &str,
    with_parts: bool,
) -> Result<Body, Error> {
    let dataset = service.dataset(id).await?;
    let mut pages = Box::pin(service.part_pages(id));
    let mut contents =
        DatasetContents { dataset, totals: DatasetTotals::default(), parts: Vec::new() };
    while let Some(List { items, next }) = pages.try_next().await? {
        items.iter().for_each(|part| contents.totals.add(&part.input));
        if !with_parts {
            continue;
        }
        contents.parts = items;
        if next.is_some() {
            let DatasetContents { dataset, mut totals, parts } = contents;
            let first = format!(r#"{{{},"parts":[{}"#, members(&dataset)?, members(&parts)?);
            let rest = pages.map(move |page| continuation(page?, &mut totals));
            return Ok(Body::from_stream(stream::once(future::ok(first)).chain(rest)));
        }
    }
    Ok(serde_json::to_vec(&contents)?.into())
}

/// The JSON for a page after the first. The totals follow the last.
fn continuation(page: List<Part>, totals: &mut DatasetTotals) -> Result<String, Error> {
    page.items.iter().for_each(|part| totals.add(&part.input));
    let separator = if page.items.is_empty() { "" } else { "," };
    let parts = members(&page.items)?;
    Ok(match page.next {
        Some(_) => format!("{separator}{parts}"),
        None => format!("{separator}{parts}],{}}}", members(totals)?),
    })
}

/// The JSON of an object or an array, without its brackets.
fn members(value: &impl Serialize) -> Result<String, Error> {
    let json = serde_json::to_string(value)?;
    Ok(json[1..json.len() - 1].to_owned())
}
