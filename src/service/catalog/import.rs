//! Vocabularies whose words were made elsewhere.

use std::sync::Arc;

use super::idempotency::{IdempotentRequest, commit_with_key};
use crate::formats::{ReadOptions, Summary};
use crate::service::documents::{Document, VocabularyDocument};
use crate::service::{
    Code, Cost, Decoded, Error, Input, Permit, Service, Spool, VocabularyInfo, blocking,
};
use crate::store::{FileRole, ResourceKind, new_id};
use crate::vocabulary::{ImportOptions, Metric, Vocabulary, file};

/// A vocabulary that has been read from a request, and is not stored yet.
pub struct Import {
    pub vocabulary: Arc<Vocabulary>,
    pub input: Input,
    _permit: Permit,
}

impl Service {
    /// Makes a vocabulary from rows, or from a `visword` export.
    pub async fn read_import(
        self: &Arc<Self>,
        mut spool: Spool,
        read: ReadOptions,
        options: ImportOptions,
    ) -> Result<Import, Error> {
        spool.finish().await?;
        let (vocabulary, input, _permit) = match is_export(&spool)? {
            true => self.read_export(spool, &read, &options).await?,
            false => self.read_words(spool, read, options).await?,
        };
        Ok(Import { vocabulary: Arc::new(vocabulary), input, _permit })
    }

    pub async fn store_import(
        &self,
        name: Option<String>,
        import: Import,
        idempotency_key: Option<String>,
    ) -> Result<VocabularyInfo, Error> {
        // The words are hashed and not the body, whose form boundary or gzip time differs between tries.
        let encoded_name = serde_json::to_vec(&name)?;
        let vocabulary = Arc::clone(&import.vocabulary);
        let request = blocking(move || {
            IdempotentRequest::new(ResourceKind::Vocabulary, idempotency_key, |out| {
                out.write_all(&encoded_name)?;
                file::write_vocabulary(&vocabulary, out)
            })
        })
        .await?;
        let create = self.insert_import(name, import, request.as_ref());
        let load = |id: String| async move { self.vocabulary(&id).await };
        self.create_once(request.as_ref(), load, create).await
    }

    async fn insert_import(
        &self,
        name: Option<String>,
        import: Import,
        request: Option<&IdempotentRequest>,
    ) -> Result<VocabularyInfo, Error> {
        let Import { vocabulary, input, _permit } = import;
        let document = VocabularyDocument::new(name, &vocabulary, input, None)?.to_json()?;
        let id = new_id();
        let file_name = format!("{id}.{}", FileRole::Words.as_str());
        let written = Arc::clone(&vocabulary);
        let words =
            self.store_file(file_name, move |out| file::write_vocabulary(&written, out)).await?;
        let transaction = async {
            let mut session = self.store.database.write().await?;
            session.add_file_ref(&id, FileRole::Words, "", &words).await?;
            let record = session.insert_vocabulary(&id, &document).await?;
            commit_with_key(session, request, &id).await?;
            Ok(record)
        };
        let record = self.commit_or_discard(&words, transaction).await?;
        self.keep_loaded(&id, vocabulary);
        record.try_into()
    }

    async fn read_export(
        &self,
        spool: Spool,
        read: &ReadOptions,
        options: &ImportOptions,
    ) -> Result<(Vocabulary, Input, Permit), Error> {
        if *read != ReadOptions::default() || *options != ImportOptions::default() {
            return Err(Error::invalid_parameter(
                "a visword export carries its own options; leave out format, dim, array, \
                 normalize, metric and transform",
            ));
        }
        let permit = self.admit(Cost::memory(self.check_import(spool.size)?)).await?;
        let (words, permit, size) = blocking(move || {
            let words = spool.files[0].origin().read_words().map_err(Error::in_uploaded_file)?;
            Ok((words, permit, spool.size))
        })
        .await?;
        self.readmit(&permit, self.import_cost(words.peak_memory(), size)?).await?;
        blocking(move || {
            let vocabulary =
                permit.on_own_pool(|| words.index().map_err(Error::in_uploaded_file))?;
            let input =
                Input { format: "visword".into(), ..Summary::of_rows(vocabulary.words()).into() };
            Ok((vocabulary, input, permit))
        })
        .await
    }

    async fn read_words(
        self: &Arc<Self>,
        spool: Spool,
        read: ReadOptions,
        mut options: ImportOptions,
    ) -> Result<(Vocabulary, Input, Permit), Error> {
        let Decoded { rows, input, permit, .. } =
            self.decode_for(spool, read, Cost::default()).await?;
        let shape = input.shape();
        if input.summary().format.is_some_and(|format| format.holds_bits(shape)) {
            options.metric.get_or_insert(Metric::Hamming);
        }
        let cost = self.import_cost(options.peak_memory(shape), shape.size_in_bytes())?;
        self.readmit(&permit, cost).await?;
        blocking(move || {
            let rows = Arc::unwrap_or_clone(rows);
            Ok((permit.on_own_pool(|| Vocabulary::import(rows, &options))?, input, permit))
        })
        .await
    }

    /// Indexing words that take `size` bytes, with a `peak` that includes them, and storing them.
    fn import_cost(&self, peak: u64, size: u64) -> Result<Cost, Error> {
        Ok(Cost::memory(self.check_import(peak)?) + Cost::storing(size))
    }

    /// Words that pass the limit could not be kept loaded beside any other work.
    fn check_import(&self, bytes: u64) -> Result<u64, Error> {
        let limit = self.config.memory_limit;
        if bytes > limit {
            let detail = format!(
                "the import needs an estimated {} of memory and the limit is {}; send fewer words \
                 or raise --memory-limit",
                bytesize::ByteSize(bytes),
                bytesize::ByteSize(limit),
            );
            return Err(Error::new(Code::OverMemoryLimit, detail));
        }
        Ok(bytes)
    }
}

fn is_export(spool: &Spool) -> Result<bool, Error> {
    let [file] = spool.files.as_slice() else { return Ok(false) };
    Ok(file.origin().is_vocabulary()?)
}
