//! Arrays of lanes, and the choice of vector instructions at run time.

use fearless_simd::{Level, dispatch};

/// Lanes in a batch of solves, and elements in one turn of a loop over a family.
pub const WIDTH: usize = 32;

/// One value in each of `L` lanes.
pub type Row<const L: usize> = [f64; L];

/// Runs `kernel` compiled for the widest vectors that this processor has.
///
/// The closure, and all that it calls for the sake of speed, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => kernel())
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
