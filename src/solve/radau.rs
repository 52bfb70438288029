//! The coefficients of the five-stage Radau IIA method, worked out from its nodes.

use std::sync::LazyLock;

use nalgebra::{Complex, SMatrix, SVector};

pub const STAGES: usize = 5;
pub const NODES: [f64; STAGES] = [
    0.057_104_196_114_517_68,
    0.276_843_013_638_123_8,
    0.583_590_432_368_916_8,
    0.860_240_135_656_219_5,
    1.0,
];

/// The stage equations fall apart into one real system and two complex ones.
pub struct Mode {
    pub eigenvalue: Complex<f64>,
    /// Its share in each stage, doubled for a conjugate pair.
    pub right: SVector<Complex<f64>, STAGES>,
    pub left: SVector<Complex<f64>, STAGES>,
}

pub struct Scheme {
    /// From the increments at the nodes to the coefficients of θ, θ² and so on.
    pub fit: SMatrix<f64, STAGES, STAGES>,
    /// The real one first.
    pub modes: Vec<Mode>,
}

pub static SCHEME: LazyLock<Scheme> = LazyLock::new(|| {
    type Square = SMatrix<f64, STAGES, STAGES>;
    let powers = Square::from_fn(|node, power| NODES[node].powi(power as i32 + 1));
    let fit = powers.try_inverse().expect("the nodes are distinct");
    let slopes = Square::from_fn(|node, power| (power + 1) as f64 * NODES[node].powi(power as i32));
    let differentiation = slopes * fit;
    let mut eigenvalues: Vec<_> =
        differentiation.complex_eigenvalues().iter().copied().filter(|z| z.im >= 0.0).collect();
    eigenvalues.sort_by(|a, b| a.im.total_cmp(&b.im));
    let mode = |eigenvalue: Complex<f64>| {
        let shifted = differentiation.map(Complex::from)
            - SMatrix::from_diagonal_element(eigenvalue * (1.0 + 1e-9));
        // Inverse iteration gains nine digits a round.
        let [right, left] = [shifted, shifted.transpose()].map(|matrix| {
            let improve = |vector: SVector<Complex<f64>, STAGES>, _| {
                matrix.lu().solve(&vector).expect("the shift is no eigenvalue").normalize()
            };
            (0..3).fold(SVector::repeat(Complex::from(1.0)), improve)
        });
        let copies = if eigenvalue.im == 0.0 { 1.0 } else { 2.0 };
        Mode { eigenvalue, right: right * Complex::from(copies), left: left / left.dot(&right) }
    };
    Scheme { fit, modes: eigenvalues.into_iter().map(mode).collect() }
});
