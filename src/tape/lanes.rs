//! Arrays of lanes, and the choice of vector instructions at run time.

use std::ops::{Deref, DerefMut};

/// Lanes in a batch of solves. With more, the stages of a small model outgrow the nearest cache.
pub const WIDTH: usize = 16;

/// One value in each of `L` lanes.
pub type Row<const L: usize> = [f64; L];

/// Runs `kernel` compiled for the widest vectors that this processor has.
///
/// The closure, and all that it calls for the sake of speed, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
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
    kernel_without_dispatch(kernel)
}

#[inline(never)]
fn kernel_without_dispatch<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}

/// The row with `value(lane)` in each lane. Unlike `array::from_fn`, this is always inlined.
#[inline(always)]
pub fn each<const L: usize>(mut value: impl FnMut(usize) -> f64) -> Row<L> {
    let mut row = [0.0; L];
    for (lane, slot) in row.iter_mut().enumerate() {
        *slot = value(lane);
    }
    row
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
