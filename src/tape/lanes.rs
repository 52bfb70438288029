//! Arrays of lanes, and the choice of vector instructions at run time.

use std::ops::{Deref, DerefMut};

/// Lanes in a batch of solves. With more, the stages of a small model outgrow the nearest cache.
pub const WIDTH: usize = 32;

/// One value in each of `L` lanes.
pub type Row<const L: usize> = [f64; L];

const IS_X86: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// Runs `kernel` compiled for the widest vectors that this processor has.
///
/// The closure, and all that it calls for the sake of speed, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    on_lanes::<1, T>(kernel)
}

/// The same for a kernel on `L` solves, of which there may be several only if [`has_lanes`].
#[inline(always)]
pub fn on_lanes<const L: usize, T>(kernel: impl FnOnce() -> T) -> T {
    // Only these add fused multiply-adds to what the build's target has. Each level is compiled apart.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        use fearless_simd::{Level, Simd};
        let level = Level::new();
        if let Some(avx512) = level.as_avx512() {
            return avx512.vectorize(kernel);
        } else if let Some(avx2) = level.as_avx2() {
            return avx2.vectorize(kernel);
        }
    }
    if const { IS_X86 && L > 1 } {
        unreachable!("it has no lanes")
    } else {
        without_dispatch(kernel)
    }
}

/// Whether solves should share vectors. Where each fused multiply-add is a call they gain nothing
/// by it, and that copy of their kernels would take the longest to build.
pub fn has_lanes() -> bool {
    cfg_select! {
        any(target_arch = "x86", target_arch = "x86_64") => fearless_simd::Level::new().as_avx2().is_some(),
        _ => true,
    }
}

#[inline(never)]
fn without_dispatch<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}

/// The row with a value worked out for each lane. A closure might not be inlined, and its code
/// would then be compiled without the vector instructions.
macro_rules! each {
    (|$lane:ident| $value:expr) => {{
        let mut row = [0.0; _];
        for ($lane, slot) in row.iter_mut().enumerate() {
            *slot = $value;
        }
        row
    }};
}
pub(crate) use each;

/// A bit for each of `L` lanes in which a condition holds.
macro_rules! mask {
    ($lanes:expr, |$lane:ident| $holds:expr) => {{
        let mut bits = 0u64;
        for $lane in 0..$lanes {
            bits |= u64::from($holds) << $lane;
        }
        bits as u32
    }};
}
pub(crate) use mask;

/// Declares a struct of numbers for one lane, which with rows for numbers serves a batch.
macro_rules! per_lane {
    ($(#[$about:meta])* $name:ident: $($(#[$doc:meta])* $field:ident,)*) => {
        $(#[$about])*
        #[derive(Clone, Copy, Default)]
        pub struct $name<T = f64> {
            $($(#[$doc])* pub $field: T,)*
        }

        impl<const L: usize> $name<[f64; L]> {
            pub fn zeros() -> Self {
                Self { $($field: [0.0; L],)* }
            }

            #[inline(always)]
            pub fn get(&self, lane: usize) -> $name {
                $name { $($field: self.$field[lane],)* }
            }

            #[inline(always)]
            pub fn set(&mut self, lane: usize, own: &$name) {
                $(self.$field[lane] = own.$field;)*
            }
        }
    };
}
pub(crate) use per_lane;

/// The lanes whose bits are set.
#[inline(always)]
pub fn places(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// Some of the lanes, in the form that vectors select by.
pub struct Choice<const L: usize>([u64; L]);

impl<const L: usize> Choice<L> {
    #[inline(always)]
    pub fn of(bits: u32) -> Self {
        let mut chosen = [0; L];
        for (lane, slot) in chosen.iter_mut().enumerate() {
            *slot = (u64::from(bits) >> lane & 1).wrapping_neg();
        }
        Self(chosen)
    }

    /// Gives the chosen lanes their new values.
    #[inline(always)]
    pub fn update(&self, old: &mut Row<L>, new: &Row<L>) {
        *old =
            each!(|i| f64::from_bits(new[i].to_bits() & self.0[i] | old[i].to_bits() & !self.0[i]));
    }
}

/// Rows that start on a cache line, so that no vector load straddles two.
pub struct Rows<const L: usize> {
    values: Vec<f64>,
    first: usize,
}

impl<const L: usize> Rows<L> {
    const LINE: usize = 8;

    pub fn zeros(rows: usize) -> Self {
        let mut values = vec![0.0; rows * L + Self::LINE];
        let first = values.as_ptr().align_offset(Self::LINE * size_of::<f64>()).min(Self::LINE);
        values.truncate(first + rows * L);
        Self { values, first }
    }
}

impl<const L: usize> Deref for Rows<L> {
    type Target = [Row<L>];

    #[inline(always)]
    fn deref(&self) -> &[Row<L>] {
        self.values[self.first..].as_chunks().0
    }
}

impl<const L: usize> DerefMut for Rows<L> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Row<L>] {
        self.values[self.first..].as_chunks_mut().0
    }
}
