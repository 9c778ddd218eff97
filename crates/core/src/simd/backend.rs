//! Chooses an instruction set when the program starts, and runs each kernel with it.

use std::sync::LazyLock;

use super::chain::{self, DenseMerge, KeyMatrix};
use super::coarse::{self, CoarseLevels, CoarseQuery, CoarseScratch};
use super::exact::{self, Vote};
use super::fine::{self, FinePanels, FineQuery, Grid, KeyBounder, Quantised};
use super::flat::{self, FlatPanels};
use super::geometry::{self, ChildBounds, Children};
use super::hits::{self, Hits};
use super::isa::{CodeFormat, Floats, Ints, LANES};
use super::kernel::{self, Kernel};
use super::matrix::{self, Table};
use super::narrow::{self, Terms};
#[cfg(target_arch = "aarch64")]
use super::neon;
#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{bits, portable};
use crate::descriptors::{DescriptorsView, Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512Popcount,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

/// A set of kernels that this CPU can run. Every back end gives the same answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backend(Kind);

impl Backend {
    /// Every back end that this CPU has, fastest first.
    pub fn available() -> Vec<Self> {
        let mut kinds = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("fma") && has!("popcnt");
            let avx512 = has!("avx512bw") && has!("avx512vl") && has!("avx512dq");
            let vnni = avx2 && avx512 && has!("avx512vnni");
            kinds.extend((vnni && has!("avx512vpopcntdq")).then_some(Kind::Avx512Popcount));
            kinds.extend(vnni.then_some(Kind::Avx512));
            kinds.extend((avx2 && has!("avxvnni")).then_some(Kind::AvxVnni));
            kinds.extend(avx2.then_some(Kind::Avx2));
        }
        #[cfg(target_arch = "aarch64")]
        kinds.extend(std::arch::is_aarch64_feature_detected!("dotprod").then_some(Kind::Neon));
        kinds.into_iter().chain([Kind::Portable]).map(Self).collect()
    }

    /// The fastest back end, or the one that `VISWORD_KERNELS` names if this CPU has it.
    pub fn active() -> Self {
        static ACTIVE: LazyLock<Backend> = LazyLock::new(|| {
            let available = Backend::available();
            let wanted = std::env::var("VISWORD_KERNELS").unwrap_or_default();
            *available.iter().find(|backend| backend.name() == wanted).unwrap_or(&available[0])
        });
        *ACTIVE
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512Popcount => "avx512-vnni-popcnt",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => "avx512-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::AvxVnni => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
            Kind::Portable => "portable",
        }
    }
}

/// Compiles `$module::$name` with `$features` enabled, and calls it.
macro_rules! call_with {
    ($features:literal, $isa:expr, $module:ident::$name:ident $(<$generic:ident: $bound:ident>)? ($($arg:ident: $type:ty),*) -> $result:ty) => {{
        #[target_feature(enable = $features)]
        fn enabled $(<$generic: $bound>)? ($($arg: $type),*) -> $result {
            $module::$name($isa, $($arg),*)
        }
        // SAFETY: `Backend::available` makes this kind only after detecting these features.
        unsafe { enabled($($arg),*) }
    }};
}

/// Gives [`Backend`] a method for each kernel; the kernel's own comment says what it does.
macro_rules! kernels {
    ($($module:ident::$name:ident $(<$generic:ident: $bound:ident>)? ($($arguments:tt)*) -> $result:ty;)*) => {
        impl Backend { $(kernels!(@method $module::$name $(<$generic: $bound>)? ($($arguments)*) -> $result);)* }
    };
    (@method $module:ident::$name:ident $(<$generic:ident: $bound:ident>)? ($($arg:ident: $type:ty),*) -> $result:ty) => {
        #[inline]
        pub fn $name $(<$generic: $bound>)? (self, $($arg: $type),*) -> $result {
            #[inline(never)]
            fn portable $(<$generic: $bound>)? ($($arg: $type),*) -> $result {
                $module::$name(portable::Portable, $($arg),*)
            }
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Kind::Avx512Popcount => call_with!(
                    "avx512bw,avx512vl,avx512dq,avx512vnni,avx512vpopcntdq,popcnt",
                    x86::Avx512::new(), $module::$name $(<$generic: $bound>)? ($($arg: $type),*) -> $result
                ),
                #[cfg(target_arch = "x86_64")]
                Kind::Avx512 => call_with!(
                    "avx512bw,avx512vl,avx512dq,avx512vnni,popcnt",
                    x86::Avx512::new(), $module::$name $(<$generic: $bound>)? ($($arg: $type),*) -> $result
                ),
                #[cfg(target_arch = "x86_64")]
                Kind::AvxVnni => call_with!(
                    "avx2,fma,popcnt,avxvnni",
                    x86::Avx2::with_vnni(), $module::$name $(<$generic: $bound>)? ($($arg: $type),*) -> $result
                ),
                #[cfg(target_arch = "x86_64")]
                Kind::Avx2 => call_with!(
                    "avx2,fma,popcnt", x86::Avx2::new(), $module::$name $(<$generic: $bound>)? ($($arg: $type),*) -> $result
                ),
                #[cfg(target_arch = "aarch64")]
                Kind::Neon => call_with!(
                    "dotprod", neon::Neon::new(), $module::$name $(<$generic: $bound>)? ($($arg: $type),*) -> $result
                ),
                Kind::Portable => portable($($arg),*),
            }
        }
    };
}

kernels! {
    kernel::run<K: Kernel>(kernel: K) -> K::Output;
    exact::squared_distance(a: Row<'_>, b: Row<'_>) -> f64;
    exact::blend(a: Row<'_>, b: Row<'_>, share: f64, out: &mut [f64]) -> ();
    exact::accumulate(row: Row<'_>, weight: f64, sums: &mut [f64]) -> ();
    geometry::centre(row: Row<'_>, origin: &[f64], scale: f64, out: &mut [Floats]) -> (f32, bool);
    geometry::rotate(row: &[f32], basis: &[Floats], out: &mut [Floats]) -> ();
    geometry::bound_children(children: &Children, point: &[f32], bounder: &KeyBounder, limit: f32, out: &mut ChildBounds) -> ();
    geometry::best_child(bounds: &ChildBounds) -> (usize, f32);
    coarse::coarse_filter(levels: &CoarseLevels<'_>, probes: &[&CoarseQuery], scratch: &mut CoarseScratch, out: &mut [u64]) -> ();
    fine::quantise(point: &[Floats], grid: &Grid, rescale: f32, codes: &mut [[i8; LANES]]) -> Quantised;
    fine::fine_filter(panels: &FinePanels, chosen: u64, query: &FineQuery<'_>, hits: &mut Hits) -> u64;
    hits::take_best(hits: &mut Hits, start: usize, limit: f32, wanted: usize, taken: &mut Vec<u32>) -> bool;
    flat::flat_bounds(words: &FlatPanels, queries: &[Row<'_>], centred: &mut [Floats], out: &mut [Floats]) -> ();
    flat::least_bound(bounds: &[Floats]) -> (f32, usize);
    exact::add_votes(rows: DescriptorsView<'_>, votes: &[Vote], centre: &[f32], sums: &mut [f32]) -> ();
    narrow::code_formats() -> (u8, CodeFormat);
    narrow::quantise_coarsely(point: &[Floats], grid: &Grid, codes: &mut [[i8; LANES]]) -> (Terms, f32);
    narrow::measure_rows(rows: &[Row<'_>], centre: &[Floats], row: &mut [Floats]) -> (f32, f32);
    narrow::quantise_rows(rows: &[Row<'_>], grid: &Grid, row: &mut [Floats], quads: &mut [i32], terms: &mut [Terms]) -> ();
    matrix::all_distances(table: &Table, lines: &mut [Ints], stride: usize, out: &mut [Floats]) -> ();
    matrix::nearest_rows(queries: &Table, table: &Table, count: usize, keep: i32, lines: &mut [Ints], out: &mut [Floats]) -> ();
    chain::merge_all(matrix: &mut KeyMatrix, merges: &mut Vec<DenseMerge>) -> ();
    bits::bits_within(panels: &[Ints], query: &[i32], limit: i32, found: &mut Vec<(u32, u32)>) -> ();
}
