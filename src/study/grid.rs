//! The points of a sweep. Each is worked out from its number, so none need be stored.

use super::axis::Axis;
use crate::language::Diagnostic;
use crate::table::Cell;

const MOST_POINTS: u64 = 100_000_000;

/// One scrambling of the Sobol sequence has this many points, and then another takes over.
const SOBOL_LENGTH: u64 = 1 << 16;

/// One coordinate, from 0 up to 1, of a scrambled Sobol point.
pub fn sobol(number: u64, dimension: u32, seed: u32) -> f64 {
    let seed = seed.wrapping_mul(1 << 11).wrapping_add((number / SOBOL_LENGTH) as u32);
    sobol_burley::sample((number % SOBOL_LENGTH) as u32, dimension, seed).into()
}

pub struct Grid {
    pub axes: Vec<Axis>,
    pub points: u64,
    /// The seed of the Sobol points, if they are drawn in place of a grid.
    pub scrambling: Option<u32>,
}

impl Grid {
    pub fn new(axes: Vec<Axis>, samples: Option<u64>, seed: u64) -> Result<Self, Diagnostic> {
        let count = |axis: &Axis| {
            let error = || {
                axis.place
                    .error("this range has no count")
                    .help("write FIRST:LAST:COUNT, or add --samples")
            };
            axis.count().map(|count| count as f64).ok_or_else(error)
        };
        let points = match samples {
            Some(_) if axes.is_empty() || axes.len() > sobol_burley::NUM_DIMENSIONS as usize => {
                let cause = format!(
                    "--samples needs from 1 to {} ranges to draw from",
                    sobol_burley::NUM_DIMENSIONS
                );
                return Err(Diagnostic::new(cause).help("add one such as `--vary tau=0.1:2`"));
            }
            Some(samples) => samples as f64,
            None => axes.iter().map(count).product::<Result<f64, _>>()?,
        };
        if points > MOST_POINTS as f64 {
            let cause = format!("this sweep has {points:e} points, and the limit is {MOST_POINTS}");
            return Err(
                Diagnostic::new(cause).help("use a coarser grid, or draw points with --samples")
            );
        }
        Ok(Self {
            axes,
            points: points as u64,
            scrambling: samples.map(|_| (seed ^ seed >> 32) as u32),
        })
    }

    /// Writes the varied parameters of a point. On a grid the last varies fastest.
    pub fn point(&self, mut number: u64, out: &mut [f64]) {
        for (dimension, (axis, slot)) in self.axes.iter().zip(out).enumerate().rev() {
            *slot = match (self.scrambling, axis.count()) {
                (None, Some(count)) => {
                    let position = number % count;
                    number /= count;
                    axis.value(position)
                }
                (seed, _) => axis.sample(sobol(number, dimension as u32, seed.unwrap_or(0))),
            };
        }
    }

    pub fn cells(&self, point: &[f64]) -> impl Iterator<Item = Cell> {
        self.axes.iter().zip(point).map(|(axis, &value)| axis.cell(value))
    }

    /// A point, for a message.
    pub fn describe(&self, point: &[f64]) -> String {
        let settings = self.axes.iter().zip(self.cells(point)).map(|(axis, cell)| match cell {
            Cell::Text(text) => format!("{} = {text}", axis.name),
            cell => format!("{} = {}", axis.name, cell.number().unwrap_or_default()),
        });
        format!("at {}", settings.collect::<Vec<_>>().join(", "))
    }
}
