//! Hints that start loading memory early.

use crate::descriptors::Row;

/// Asks for memory that will be read soon.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    const LINE: usize = 64;
    /// Past this, the hardware has noticed the stream.
    const MAX_LINES: usize = 16;
    // A row that starts within a line ends in one more.
    for _byte in bytes.iter().step_by(LINE).take(MAX_LINES).chain(bytes.last()) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has this instruction, and it reads nothing.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                std::ptr::from_ref(_byte).cast(),
            );
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: every 64-bit Arm CPU has this instruction, and it reads nothing.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _byte, options(nostack, readonly, preserves_flags));
        }
    }
}

impl Row<'_> {
    #[inline]
    pub fn prefetch(self) {
        prefetch(self.as_bytes());
    }
}
