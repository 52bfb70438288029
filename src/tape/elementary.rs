//! The exponential, the logarithm, `tanh`, sine and cosine, free of branches and tables so that they vectorize.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LOG2_E, PI};

/// ln 2 in two parts. The first is short enough for its product with an exponent to be exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this rounds to a whole number, and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// `c[0] + c[1]*x + …`, with the even and the odd terms summed apart to halve the wait.
#[inline(always)]
fn polynomial<const N: usize>(pairs: &[[f64; 2]; N], x: f64) -> f64 {
    let (square, [mut even, mut odd]) = (x * x, pairs[N - 1]);
    for pair in pairs[..N - 1].iter().rev() {
        (even, odd) = (even.mul_add(square, pair[0]), odd.mul_add(square, pair[1]));
    }
    odd.mul_add(x, even)
}

#[inline(always)]
fn power_of_two(whole: f64) -> f64 {
    f64::from_bits((whole + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// The whole `k` and the small `rest` for which exp x is 2ᵏ (1 + rest).
#[inline(always)]
fn reduced(x: f64) -> [f64; 2] {
    const INVERSE_FACTORIALS: [[f64; 2]; 6] = {
        let (mut all, mut n, mut factorial) = ([[0.0; 2]; 6], 0, 1.0);
        while n < 12 {
            factorial *= (n + 2) as f64;
            (all[n / 2][n % 2], n) = (1.0 / factorial, n + 1);
        }
        all
    };
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let small = k.mul_add(-LN_2[1], k.mul_add(-LN_2[0], x));
    [k, (small * small).mul_add(polynomial(&INVERSE_FACTORIALS, small), small)]
}

/// Within an ulp.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let [k, rest] = reduced(x.clamp(-750.0, 750.0));
    // In two factors, the power can reach the subnormal numbers and infinity.
    let half = k.mul_add(0.5, ROUNDER) - ROUNDER;
    (1.0 + rest) * power_of_two(half) * power_of_two(k - half)
}

/// Within a few ulps.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let [k, rest] = reduced((2.0 * x.abs()).clamp(0.0, 50.0));
    let power = power_of_two(k);
    let less_one = power.mul_add(rest, power - 1.0);
    (less_one / (less_one + 2.0)).copysign(x)
}

/// Within an ulp.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    const LIFT: f64 = 60.0;
    let is_subnormal = x < f64::MIN_POSITIVE;
    let lifted = x * if is_subnormal { power_of_two(LIFT) } else { 1.0 };
    let value = log_of_normal(lifted, if is_subnormal { LIFT } else { 0.0 });
    let edge = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let edge = if x == f64::INFINITY { x } else { edge };
    if (x > 0.0) & (x < f64::INFINITY) { value } else { edge }
}

/// The logarithm of a positive, normal number over 2 to the power `lift`.
#[inline(always)]
pub fn log_of_normal(x: f64, lift: f64) -> f64 {
    const TWO_OVER_ODDS: [[f64; 2]; 5] = {
        let (mut all, mut n) = ([[0.0; 2]; 5], 0);
        while n < 10 {
            (all[n / 2][n % 2], n) = (2.0 / (2 * n + 3) as f64, n + 1);
        }
        all
    };
    // x is 2ᵏ (1 + f), with 1 + f between 1/√2 and √2.
    let least = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1.0f64.to_bits() - least);
    let k = f64::from_bits(bits >> 52 | ROUNDER.to_bits()) - (ROUNDER + 1023.0) - lift;
    let f = f64::from_bits((bits & ((1 << 52) - 1)) + least) - 1.0;
    // log(1 + f) is 2 atanh s. Its leading terms are taken from f, which is exact.
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let tail = (s * s).mul_add(polynomial(&TWO_OVER_ODDS, s * s), half_square);
    k.mul_add(LN_2[0], f - (half_square - s.mul_add(tail, k * LN_2[1])))
}

/// Up to this size, π in three parts reduces an angle exactly enough.
pub const LARGEST_ANGLE: f64 = 1e9;

/// sin(x + `shift` π), for a `shift` of 0 or ½. Within a few ulps, up to the [`LARGEST_ANGLE`].
#[inline(always)]
pub fn shifted_sine(x: f64, shift: f64) -> f64 {
    const PARTS_OF_PI: [f64; 3] = [PI, 1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33];
    const ODD_TERMS: [[f64; 2]; 5] = {
        let (mut all, mut n, mut term) = ([[0.0; 2]; 5], 0, 1.0);
        while n < 10 {
            term /= -(((2 * n + 2) * (2 * n + 3)) as f64);
            (all[n / 2][n % 2], n) = (term, n + 1);
        }
        all
    };
    let rounded = x.mul_add(FRAC_1_PI, shift) + ROUNDER;
    let (half_turns, mut rest) = (rounded - ROUNDER - shift, x);
    for part in PARTS_OF_PI {
        rest = half_turns.mul_add(-part, rest);
    }
    let square = rest * rest;
    let value = (rest * square).mul_add(polynomial(&ODD_TERMS, square), rest).clamp(-1.0, 1.0);
    f64::from_bits(value.to_bits() ^ rounded.to_bits() << 63)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_reaches_its_peaks_and_is_exact_about_its_zeros() {
        assert_eq!([shifted_sine(0.0, 0.5), shifted_sine(0.5 * PI, 0.0)], [1.0; 2]);
        for angle in (1..100_000).map(|n| f64::from(n) * PI) {
            assert!((shifted_sine(angle, 0.0) / angle.sin() - 1.0).abs() < 1e-15, "{angle}");
        }
    }

    #[test]
    fn each_agrees_with_the_standard_library() {
        let edges =
            [0.0, 5e-324, 1e-310, 1.0, 709.78, 709.79, 745.1, 745.2, f64::MAX, f64::INFINITY];
        let spread = (0..200_000).map(|n| f64::from_bits(n * 0x29f1_3c5b_7e1d));
        let near = (0..200_000).flat_map(|n| [1.1e-5, 3.7e-3].map(|step| f64::from(n) * step));
        for x in edges.into_iter().chain(spread).chain(near).chain([f64::NAN]).flat_map(|x| [x, -x])
        {
            let angle = x % LARGEST_ANGLE + 0.0;
            let cases = [
                ("sin", shifted_sine(angle, 0.0), angle.sin(), 3),
                ("cos", shifted_sine(angle, 0.5), angle.cos(), 3),
                ("exp", exp(x), x.exp(), 1),
                ("log", log(x), x.ln(), 1),
                ("tanh", tanh(x), x.tanh(), 4),
            ];
            for (name, own, standard, ulps) in cases {
                let is_near = own.to_bits().abs_diff(standard.to_bits()) <= ulps;
                assert!(is_near || (own.is_nan() && standard.is_nan()), "{name}({x:e}) = {own:e}");
            }
        }
    }
}
