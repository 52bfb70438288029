//! The equations of `../models`, written out by hand.

use crate::dopri::{History, Solver, Step, System, crossing};
use crate::{random::Random, rodas};
use std::array::from_fn;

struct Routing<W> {
    lambda: f64,
    tau: f64,
    watcher: W,
}

impl<W: FnMut(&Step<[f64; 4]>)> System<[f64; 4]> for Routing<W> {
    fn slope(&mut self, t: f64, x: &[f64; 4], past: &mut History<[f64; 4]>, slope: &mut [f64; 4]) {
        let mut seen = *x;
        if self.tau > 0. {
            past.read(t - self.tau, &mut seen);
        }
        let weight = seen.map(|x| (-x).exp());
        let rate = self.lambda / weight.iter().sum::<f64>();
        *slope = from_fn(|i| rate * weight[i] - (0.75 + i as f64 / 4.) * (1. + x[i]).ln());
    }

    fn delays(&self) -> Option<(f64, f64)> {
        (self.tau > 0.).then_some((self.tau, self.tau))
    }

    fn watch(&mut self, step: &Step<[f64; 4]>) {
        (self.watcher)(step);
    }
}

/// The queues at t = 2, while they still move, and at the end.
pub fn routing(
    lambda: f64,
    tau: f64,
    tolerance: f64,
    watcher: impl FnMut(&Step<[f64; 4]>),
) -> [f64; 8] {
    let mut system = Routing { lambda, tau, watcher };
    let mut solver = Solver::new([0.5, 1., 1.5, 2.], tolerance);
    let rows = [2., 30.].map(|t| {
        solver.advance_over_breaks(&mut system, tau, t);
        solver.y
    });
    from_fn(|i| rows[i / 4][i % 4])
}

/// The least, greatest and mean length of the first queue, from the dense output.
pub fn measures(lambda: f64, tau: f64, tolerance: f64) -> [f64; 3] {
    let (mut low, mut high, mut area) = (f64::INFINITY, f64::NEG_INFINITY, 0.);
    routing(lambda, tau, tolerance, |step| {
        let [a, b, c, d, e] = step.powers.map(|power| power[0]);
        let slope = |s: f64| b + s * (2. * c + s * (3. * d + s * 4. * e));
        let turn = if b * slope(1.) < 0. { crossing(0., 1., |s| b * slope(s)) } else { 0. };
        for x in [turn, 1.].map(|s| a + s * (b + s * (c + s * (d + s * e)))) {
            (low, high) = (low.min(x).min(a), high.max(x).max(a));
        }
        area += step.length * (a + b / 2. + c / 3. + d / 4. + e / 5.);
    });
    [low, high, area / 30.]
}

/// The λ at which the first queue first reaches `limit`, if any of `cases` random cases reaches it.
pub fn check(cases: usize, limit: f64, tolerance: f64) -> Option<f64> {
    let margin = |lambda, tau| limit - measures(lambda, tau, tolerance)[1];
    let mut random = Random(1);
    (0..cases)
        .any(|_| margin(2. + 4. * random.uniform(), 0.5 + 1.5 * random.uniform()) < 0.)
        .then(|| crossing(2., 6., |lambda| margin(lambda, 1.)))
}

/// Each switch keeps its branch through a step, and is flipped where its argument changes sign.
struct Overflow {
    lambda: f64,
    /// Whether it is day, the front server is saturated, and it spills.
    on: [bool; 3],
}

impl System<[f64; 2], 3> for Overflow {
    fn slope(&mut self, _: f64, y: &[f64; 2], _: &mut History<[f64; 2]>, slope: &mut [f64; 2]) {
        let ([front, spare], [day, saturated, spills]) = (*y, self.on);
        let demand = if day { self.lambda } else { self.lambda / 10. };
        let served = if saturated { 1. } else { front };
        let spill = if spills { 2. * (front - 1.5) } else { 0. };
        *slope = [demand - served - spill, spill - spare / (1. + spare)];
    }

    fn guard(&self, index: usize, t: f64, y: &[f64; 2]) -> f64 {
        let argument = match index {
            0 => (t + 1.).sin(),
            1 => y[0] - 1.,
            _ => y[0] - 1.5,
        };
        if self.on[index] { argument } else { -argument }
    }

    fn fire(&mut self, index: usize, _: f64, _: &mut [f64; 2]) {
        self.on[index] ^= true;
    }
}

pub fn overflow(lambda: f64, tolerance: f64) -> [f64; 2] {
    let mut solver = Solver::new([0.5, 0.], tolerance);
    solver.advance(&mut Overflow { lambda, on: [true, false, false] }, 50.);
    solver.y
}

struct Scaling {
    lambda: f64,
    hired: bool,
}

impl System<[f64; 2], 1> for Scaling {
    fn slope(&mut self, _: f64, y: &[f64; 2], _: &mut History<[f64; 2]>, slope: &mut [f64; 2]) {
        let servers = if self.hired { 4. } else { 1. };
        *slope = [self.lambda - servers * y[0] / (1. + y[0]), servers];
    }

    fn guard(&self, _: usize, _: f64, y: &[f64; 2]) -> f64 {
        if self.hired { y[0] - 1. } else { 3. - y[0] }
    }

    fn fire(&mut self, _: usize, _: f64, _: &mut [f64; 2]) {
        self.hired ^= true;
    }
}

pub fn scaling(lambda: f64, tolerance: f64) -> [f64; 2] {
    let mut solver = Solver::new([2., 0.], tolerance);
    solver.advance(&mut Scaling { lambda, hired: false }, 100.);
    solver.y
}

struct Bursts {
    k: f64,
}

impl System<[f64; 2]> for Bursts {
    fn slope(&mut self, _: f64, y: &[f64; 2], _: &mut History<[f64; 2]>, slope: &mut [f64; 2]) {
        let [a, b] = *y;
        *slope = [self.k * (b - a) - a / (1. + a), self.k * (a - b) - 2. * b / (1. + b)];
    }
}

/// The mean of the final loads over `runs` runs.
pub fn bursts(k: f64, runs: usize, tolerance: f64, random: &mut Random) -> [f64; 2] {
    let mut mean = [0.; 2];
    for _ in 0..runs {
        let (mut solver, mut t) = (Solver::new([0.; 2], tolerance), 0.);
        loop {
            t += random.exponential() / 1.5;
            solver.advance(&mut Bursts { k }, t.min(50.));
            if t >= 50. {
                break;
            }
            solver.y[usize::from(random.below(3) == 0)] += random.exponential();
        }
        mean = from_fn(|i| mean[i] + solver.y[i] / runs as f64);
    }
    mean
}

/// The guard stops a step where the delayed time passes the last breakpoint, for three generations.
struct Admission {
    k: f64,
    breakpoint: f64,
    generation: u32,
}

impl System<[f64; 2], 1> for Admission {
    fn slope(&mut self, t: f64, y: &[f64; 2], past: &mut History<[f64; 2]>, slope: &mut [f64; 2]) {
        let ([rate, q], mut seen) = (*y, *y);
        past.read(t - 1. - q / 4., &mut seen);
        *slope = [self.k * (1. - seen[1]) - rate / 2., rate - 2. * q / (1. + q)];
    }

    fn delays(&self) -> Option<(f64, f64)> {
        Some((1., 3.))
    }

    fn guard(&self, _: usize, t: f64, y: &[f64; 2]) -> f64 {
        self.breakpoint - (t - 1. - y[1] / 4.)
    }

    fn fire(&mut self, _: usize, t: f64, _: &mut [f64; 2]) {
        self.generation += 1;
        self.breakpoint = if self.generation < 3 { t } else { f64::INFINITY };
    }
}

pub fn admission(k: f64, tolerance: f64) -> [f64; 2] {
    let mut solver = Solver::new([0.5, 0.2], tolerance);
    solver.advance(&mut Admission { k, breakpoint: 0., generation: 0 }, 40.);
    solver.y
}

pub fn dispatch(lambda: f64, tolerance: f64) -> [f64; 3] {
    let slope = |[waiting, busy, retrying]: [f64; 3]| {
        let taken = 1e4 * waiting * (1. - busy);
        [lambda + retrying / 2. - taken, taken - busy, busy / 5. - retrying / 2.]
    };
    let jacobian = |[waiting, busy, _]: [f64; 3]| {
        let (by_waiting, by_busy) = (1e4 * (1. - busy), -1e4 * waiting);
        [[-by_waiting, -by_busy, 0.5], [by_waiting, by_busy - 1., 0.], [0., 0.2, -0.5]]
    };
    rodas::solve(slope, jacobian, [5., 0., 0.], 30., tolerance)
}

struct Diffusion {
    links: Vec<[u32; 2]>,
    degrees: Vec<f64>,
    shares: Vec<f64>,
}

impl System<Vec<f64>> for Diffusion {
    fn slope(&mut self, t: f64, x: &Vec<f64>, past: &mut History<Vec<f64>>, slope: &mut Vec<f64>) {
        past.read(t - 1., &mut self.shares);
        self.shares.iter_mut().zip(&self.degrees).for_each(|(x, d)| *x /= (1. + *x) * d);
        slope.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x / (1. + x));
        let (slope, shares) = (&mut slope[..], &self.shares[..]);
        for &[i, j] in &self.links {
            slope[i as usize] += shares[j as usize];
            slope[j as usize] += shares[i as usize];
        }
    }

    fn delays(&self) -> Option<(f64, f64)> {
        Some((1., 1.))
    }
}

/// `edges` has two whole numbers on each line. As in lagflow, nodes are numbered by first mention.
pub fn diffusion(edges: &str, tolerance: f64) -> Vec<f64> {
    let ids: Vec<usize> = edges.split_ascii_whitespace().map(crate::parse).collect();
    let (mut numbers, mut n) = (vec![None; ids.iter().max().map_or(0, |id| id + 1)], 0);
    let mut number = |id: usize| {
        *numbers[id].get_or_insert_with(|| {
            n += 1;
            n as u32 - 1
        })
    };
    let ends: Vec<u32> = ids.iter().map(|&id| number(id)).collect();
    let mut degrees = vec![0.; n];
    ends.iter().for_each(|&i| degrees[i as usize] += 1.);
    let mut system = Diffusion { links: ends.as_chunks().0.to_vec(), degrees, shares: vec![0.; n] };
    let mut solver = Solver::new((1..=n).map(|i| 1. + (i as f64).sin()).collect(), tolerance);
    solver.advance_over_breaks(&mut system, 1., 20.);
    solver.y
}
