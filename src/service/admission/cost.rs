//! What each kind of work costs, and how much of each resource a node has.

use std::iter::Sum;
use std::ops::{Add, RangeInclusive, Sub};

use crate::descriptors::{Descriptors, Image};
use crate::service::Config;
use crate::store::estimate_write_memory;

const MIB: u64 = 1 << 20;

/// Requests may go this far past the memory limit, so that a job that fills it does not shut them
/// out. The rest of the documented 128 MiB is for the program itself and the batches that are running.
const HEADROOM: u64 = 64 * MIB;
/// This much of the headroom is kept for small requests, so that they never wait for large ones.
const ROOM_FOR_SMALL: u64 = 16 * MIB;
const MAX_SMALL: u64 = 8 * MIB;

/// The buffers of a body on its way to the disk, or of an answer on its way to a slow reader.
const TRANSFER_BYTES: u64 = MIB;

macro_rules! usage {
    ($($(#[$doc:meta])* $resource:ident,)*) => {
        /// An amount of each resource.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        pub struct Usage {
            $($(#[$doc])* pub $resource: u64,)*
        }

        impl Add for Usage {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self { $($resource: self.$resource.saturating_add(other.$resource),)* }
            }
        }

        /// How far each amount exceeds the other's.
        impl Sub for Usage {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self { $($resource: self.$resource.saturating_sub(other.$resource),)* }
            }
        }
    };
}

usage! {
    /// All memory, in bytes. The next four are parts of it, with lower limits of their own.
    memory,
    /// That of all but small requests.
    large,
    jobs,
    /// That of bodies that are arriving. They must leave room for their own decoding.
    receiving,
    /// That of bodies that are kept in memory only to spare the disk.
    buffered,
    /// Uploads under way.
    uploads,
    /// Batch lookups, streams and exports under way.
    lookups,
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

impl Usage {
    /// All that a node has.
    pub fn capacity(config: &Config) -> Self {
        let limit = config.memory_limit;
        Self {
            memory: limit.saturating_add(HEADROOM),
            large: limit.saturating_add(HEADROOM - ROOM_FOR_SMALL),
            jobs: limit,
            receiving: (limit / 8).max(24 * MIB),
            buffered: (limit / 16).clamp(4 * MIB, 256 * MIB),
            uploads: config.limits.uploads as u64,
            lookups: config.limits.lookups as u64,
        }
    }

    /// The bytes that would have to be freed, if this is an excess.
    pub fn shortfall(self) -> u64 {
        self.memory.max(self.large)
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    fn small(bytes: u64) -> Self {
        Self { memory: bytes, ..Self::default() }
    }

    fn large(bytes: u64) -> Self {
        Self { large: bytes, ..Self::small(bytes) }
    }
}

/// What a piece of work needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    needed: Usage,
    /// Further bytes that it takes if they are free.
    pub(super) optional: u64,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Request,
    Loading,
    Job,
}

impl Cost {
    /// A request that holds `bytes`.
    pub fn memory(bytes: u64) -> Self {
        Self { needed: Usage::small(bytes), ..Self::default() }
    }

    /// A body that is arriving, with `bytes` of file names.
    pub fn upload(bytes: u64) -> Self {
        let bytes = bytes + TRANSFER_BYTES;
        Self::of(Usage { uploads: 1, receiving: bytes, ..Usage::small(bytes) })
    }

    /// A body of `bytes` that is kept in memory.
    pub fn buffer(bytes: u64) -> Self {
        Self::of(Usage { buffered: bytes, ..Usage::small(bytes) })
    }

    /// Reading a body that may yield this many bytes. A reader takes 4/3 of what it yields.
    pub fn decoding(yields: RangeInclusive<u64>) -> Self {
        let [least, most] =
            [yields.start(), yields.end()].map(|bytes| bytes.div_ceil(3).saturating_mul(4));
        Self { optional: most - least, ..Self::memory(least) }
    }

    /// What a reader may yield within `memory`.
    pub fn decoded_within(memory: u64) -> u64 {
        memory / 4 * 3
    }

    /// Decoded rows, with their images, keypoints and thumbnails.
    pub fn rows(rows: &Descriptors) -> Self {
        let of_image = |image: &Image| (size_of::<Image>() + image.name.len().max(32)) as u64;
        let images = rows.images().unwrap_or_default().iter().map(of_image).sum::<u64>();
        let keypoints = rows.keypoints().unwrap_or_default().map_or(0, size_of_val) as u64;
        let thumbnails: usize = rows.thumbnails().iter().flatten().map(|it| it.jpeg.len()).sum();
        Self::memory(rows.shape().size_in_bytes() + images + keypoints + thumbnails as u64)
    }

    /// Writing a file of about `bytes` to the store.
    pub fn storing(bytes: u64) -> Self {
        Self::memory(estimate_write_memory(bytes))
    }

    /// An answer that holds `bytes` until it has been read.
    pub fn answer(bytes: u64) -> Self {
        Self::of(Usage { lookups: 1, ..Usage::small(bytes.saturating_add(TRANSFER_BYTES)) })
    }

    /// A vocabulary or a segment that takes `bytes` while it is loaded, or afterwards.
    pub fn resident(bytes: u64) -> Self {
        Self { kind: Kind::Loading, ..Self::of(Usage::large(bytes)) }
    }

    /// A job whose estimate is `bytes`.
    pub fn job(bytes: u64) -> Self {
        Self { kind: Kind::Job, ..Self::of(Usage { jobs: bytes, ..Usage::large(bytes) }) }
    }

    /// A job of the brief lane. Like a request, it may use the room that the other jobs leave.
    pub fn brief_job(bytes: u64) -> Self {
        Self { kind: Kind::Job, ..Self::memory(bytes) }
    }

    fn of(needed: Usage) -> Self {
        Self { needed, ..Self::default() }
    }

    /// The bytes that it needs at least.
    pub fn bytes(self) -> u64 {
        self.needed.memory
    }

    /// What it uses with `extra` of its optional bytes.
    pub(super) fn usage(self, extra: u64) -> Usage {
        let usage = self.needed + Usage::small(extra);
        if usage.memory > MAX_SMALL { Usage { large: usage.memory, ..usage } } else { usage }
    }

    /// As many of its optional bytes as fit in `free`, where the bytes that it needs do.
    pub(super) fn extra_within(self, free: Usage) -> u64 {
        let most = free.memory.min(free.large.max(MAX_SMALL));
        self.optional.min(most.saturating_sub(self.bytes()))
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            needed: self.needed + other.needed,
            optional: self.optional + other.optional,
            ..self
        }
    }
}
