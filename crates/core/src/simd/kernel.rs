//! Lets the workspace's other crates run kernels of their own on the back ends. This is not API.

use super::backend::Backend;
pub use super::isa::{Floats, Ints, Isa, LANES, Vector, set_bits};

/// The arguments of a function that is written once and compiled for every back end.
pub trait Kernel {
    /// What the function returns.
    type Output;

    /// The function. Only what is inlined gets the back end's instructions, so this and all that
    /// it passes `isa` to must be `#[inline(always)]`, and must keep vectors out of closures.
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

#[inline(always)]
pub(super) fn run<K: Kernel>(isa: impl Isa, kernel: K) -> K::Output {
    kernel.run(isa)
}

/// A back end that this CPU has, without the core's own kernels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Runner(Backend);

impl Runner {
    /// One for each back end, fastest first.
    pub fn available() -> Vec<Self> {
        Backend::available().into_iter().map(Self).collect()
    }

    /// The fastest back end, or the one that `VISWORD_KERNELS` names if this CPU has it.
    pub fn active() -> Self {
        Self(Backend::active())
    }

    /// Runs `kernel` with this back end's instructions.
    #[inline]
    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        self.0.run(kernel)
    }
}
