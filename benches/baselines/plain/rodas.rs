//! RODAS, the Rosenbrock method of order 4 (Hairer and Wanner, 1996), for small autonomous systems.

use crate::dopri::scale;
use std::array::from_fn;

const GAMMA: f64 = 0.25;
const A: [[f64; 5]; 6] = [
    [0.; 5],
    [1.544, 0., 0., 0., 0.],
    [0.9466785280815826, 0.2557011698983284, 0., 0., 0.],
    [3.314825187068521, 2.896124015972201, 0.9986419139977817, 0., 0.],
    [1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 0.],
    [1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1.],
];
const C: [[f64; 5]; 6] = [
    [0.; 5],
    [-5.6688, 0., 0., 0., 0.],
    [-2.430093356833875, -0.2063599157091915, 0., 0., 0.],
    [-0.1073529058151375, -9.594562251023355, -20.47028614809616, 0., 0.],
    [7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616, 0.],
    [8.083246795921, -7.981132988065, -31.52159432874, 16.31930543123, -6.058818238834],
];

pub fn solve<const N: usize>(
    slope: impl Fn([f64; N]) -> [f64; N],
    jacobian: impl Fn([f64; N]) -> [[f64; N]; N],
    mut y: [f64; N],
    end: f64,
    tolerance: f64,
) -> [f64; N] {
    let (mut left, mut h) = (end, 1e-6_f64);
    while left > 0. {
        h = h.min(left);
        let mut matrix = jacobian(y).map(|row| row.map(|entry| -entry));
        (0..N).for_each(|i| matrix[i][i] += 1. / (GAMMA * h));
        let (inverse, per_h) = (invert(matrix), 1. / h);
        let (mut k, mut stage) = ([[0.; N]; 6], y);
        for s in 0..6 {
            let sum =
                |weights: &[f64; 5], i: usize| (0..s).map(|j| weights[j] * k[j][i]).sum::<f64>();
            stage = from_fn(|i| y[i] + sum(&A[s], i));
            let f = slope(stage);
            let right: [f64; N] = from_fn(|i| f[i] + per_h * sum(&C[s], i));
            k[s] = inverse.map(|row| (0..N).map(|j| row[j] * right[j]).sum());
        }
        let next: [f64; N] = from_fn(|i| stage[i] + k[5][i]);
        let scaled = |i: usize| k[5][i] / scale(tolerance, y[i], next[i]);
        let error = ((0..N).map(|i| scaled(i).powi(2)).sum::<f64>() / N as f64).sqrt();
        if error <= 1. {
            (y, left) = (next, left - h);
        }
        h *= (0.9 / error.sqrt().sqrt()).max(0.2).min(6.);
        assert!(h > 0., "no step is short enough");
    }
    y
}

/// Gauss-Jordan elimination with partial pivoting. At this size an inverse is cheaper to apply than factors.
fn invert<const N: usize>(mut a: [[f64; N]; N]) -> [[f64; N]; N] {
    let mut b: [[f64; N]; N] = from_fn(|i| from_fn(|j| f64::from(i == j)));
    for i in 0..N {
        let pivot = (i..N).fold(i, |p, r| if a[r][i].abs() > a[p][i].abs() { r } else { p });
        a.swap(i, pivot);
        b.swap(i, pivot);
        let reciprocal = 1. / a[i][i];
        (a[i], b[i]) = (a[i].map(|x| x * reciprocal), b[i].map(|x| x * reciprocal));
        for r in (0..N).filter(|&r| r != i) {
            let factor = a[r][i];
            a[r] = from_fn(|j| a[r][j] - factor * a[i][j]);
            b[r] = from_fn(|j| b[r][j] - factor * b[i][j]);
        }
    }
    b
}
