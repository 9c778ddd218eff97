//! `visword._native`, which the classes in `python/visword` wrap. Options and small results cross
//! as JSON, so that they have the service's names, checks and defaults.

mod building;
mod collection;
mod digest;
mod error;
mod file_listing;
mod input_options;
mod json;
mod linkage;
mod outputs;
mod resources;
mod running;
mod source;
mod vocabulary;

// `resources` locks its pools only under the GIL, so that no fork finds them locked.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        building::{PendingLabels, build},
        collection::Collection,
        file_listing::{is_encoded_photo, list_files},
        linkage::{cut, linkage},
        resources::configure,
        source::features,
        vocabulary::Vocabulary,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
