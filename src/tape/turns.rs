//! Runs a loop over the elements of arrays, a turn of them at a time.

use smallvec::SmallVec;

use super::code::{Loop, Owner, Read, Stored, Surroundings};
use super::lanes::{Row, Rows, each, vectorized};
use super::run::compute;
use super::stencil::TURN;

impl Loop {
    pub(super) fn run(
        &self,
        registers: &mut [f64],
        out: &mut [f64],
        surroundings: &mut dyn Surroundings,
    ) {
        let mut local = Rows::<TURN>::zeros(self.registers);
        let local = &mut *local;
        for &(own, register) in &self.numbers {
            local[own] = [registers[register]; TURN];
        }
        // Surroundings that keep no polynomials give the values, which are polynomials too.
        let mut values = Vec::new();
        let locate = |(own, read, times): &(usize, Read, [usize; 2])| {
            let [time, anchor] = times.map(|register| registers[register]);
            let stored = surroundings.locate(read, time, anchor).unwrap_or_else(|| {
                let first = values.len();
                values.resize(first + self.len, 0.0);
                surroundings.past(Owner::Lane(0), read, &[time], &[anchor], &mut values[first..]);
                Stored { first, ..Stored::default() }
            });
            (*own, stored)
        };
        let reads: SmallVec<_, 4> = self.reads.iter().map(locate).collect();
        let past = if values.is_empty() { surroundings.stored() } else { &values };
        vectorized(
            #[inline(always)]
            || {
                for first in (0..self.len).step_by(TURN) {
                    let len = TURN.min(self.len - first);
                    for &(own, register) in &self.arrays {
                        copy_turn(&mut local[own], &registers[register + first..], len);
                    }
                    for (own, source, stencil) in &self.gathers {
                        let out = local[*own..].as_flattened_mut();
                        stencil.gather(&registers[source.first..], first, len, out);
                    }
                    for (own, stored) in &reads {
                        stored.evaluate(&past[stored.first + first..], len, &mut local[*own]);
                    }
                    for instruction in &self.body.instructions {
                        compute::<TURN, true>(instruction, &self.body.terms, local, &mut []);
                    }
                    for &(own, place) in &self.stores {
                        copy_turn(&mut place.onward(registers, out)[first..], &local[own], len);
                    }
                }
            },
        );
    }
}

impl Stored {
    /// Horner's rule for `len` channels, whose `coefficients` start at the first of them.
    #[inline(always)]
    fn evaluate(&self, coefficients: &[f64], len: usize, out: &mut Row<TURN>) {
        let powers = (0..self.degree + 1).rev().map(|power| &coefficients[power * self.width..]);
        if len < TURN {
            for (channel, slot) in out[..len].iter_mut().enumerate() {
                *slot = powers.clone().fold(0.0, |sum, terms| sum * self.theta + terms[channel]);
            }
            return;
        }
        let mut sum = [0.0; TURN];
        for terms in powers {
            let terms = &terms[..TURN];
            sum = each!(|i| sum[i] * self.theta + terms[i]);
        }
        *out = sum;
    }
}

/// A whole turn is a few vector moves.
#[inline(always)]
fn copy_turn(to: &mut [f64], from: &[f64], len: usize) {
    if len == TURN { to[..TURN].copy_from_slice(&from[..TURN]) } else { copy_part(to, from, len) }
}

/// Inlined, this would be merged with the copy of a whole turn into one call of `memcpy`.
#[inline(never)]
fn copy_part(to: &mut [f64], from: &[f64], len: usize) {
    to[..len].copy_from_slice(&from[..len]);
}
