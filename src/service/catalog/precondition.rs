//! A caller's demand that a name still stands for the vocabulary that it knows.

use crate::service::{Code, Error};

/// What a name must stand for if a request is to go ahead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Precondition {
    None,
    /// Any vocabulary, as long as the name exists.
    Exists,
    /// A vocabulary with one of these ids.
    OneOf(Vec<String>),
}

impl Precondition {
    /// `current` is the id that the name stands for, if the name exists.
    pub fn check(&self, current: Option<&str>) -> Result<(), Error> {
        let detail = match (self, current) {
            (Self::None, _) | (Self::Exists, Some(_)) => return Ok(()),
            (Self::OneOf(ids), Some(current)) if ids.iter().any(|id| id == current) => {
                return Ok(());
            }
            (Self::OneOf(_), Some(current)) => format!(
                "this name stands for vocabulary {current}, which is not the one required; word \
                 numbers differ between vocabularies, so address the one you need by its id, or \
                 encode your images again with this one"
            ),
            (_, None) => "the alias does not exist; leave out If-Match to create it".into(),
        };
        Err(Error::new(Code::VocabularyMismatch, detail))
    }
}
