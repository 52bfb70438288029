//! Integrals over a window, by adaptive Gauss-Kronrod quadrature.
//!
//! The points of the rule are the lanes of the integrand's tape.

use super::code::{Integral, Owner, Surroundings};
use super::lanes::Row;

/// The 15-point Kronrod rule on [-1, 1], from one end to the middle: each point, its weight, and
/// its weight in the 7-point Gauss rule (Piessens et al., 1983).
const RULE: [[f64; 3]; 8] = [
    [0.991_455_371_120_812_6, 0.022_935_322_010_529_224, 0.0],
    [0.949_107_912_342_758_5, 0.063_092_092_629_978_56, 0.129_484_966_168_869_7],
    [0.864_864_423_359_769_1, 0.104_790_010_322_250_19, 0.0],
    [0.741_531_185_599_394_5, 0.140_653_259_715_525_92, 0.279_705_391_489_276_64],
    [0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0],
    [0.405_845_151_377_397_2, 0.190_350_578_064_785_42, 0.381_830_050_505_118_9],
    [0.207_784_955_007_898_48, 0.204_432_940_075_298_89, 0.0],
    [0.0, 0.209_482_141_084_727_82, 0.417_959_183_673_469_4],
];

/// The rule's 15 points and the two ends of the panel.
const POINTS: usize = 17;

/// An integral that needs more halvings than this does not converge.
const MOST_HALVINGS: usize = 4000;

#[derive(Clone, Copy)]
struct Panel {
    ends: [f64; 2],
    value: f64,
    magnitude: f64,
    error: f64,
    /// Where the integrand has a break within it.
    split: Option<f64>,
    /// If it is a half: its value as a share of the whole's, and the value of the other half.
    descent: [f64; 2],
}

struct Integrand<'a> {
    integral: &'a Integral,
    registers: Vec<Row<POINTS>>,
    out: Vec<Row<POINTS>>,
    lane: usize,
    surroundings: &'a mut dyn Surroundings,
}

impl Integral {
    /// The integral for one lane, whose registers `outer` reads. NaN if it does not converge.
    pub(super) fn evaluate(
        &self,
        outer: impl Fn(usize) -> f64,
        lane: usize,
        surroundings: &mut dyn Surroundings,
    ) -> f64 {
        let [from, to] = self.limits.map(&outer);
        let Some([relative, absolute]) = surroundings.tolerance(lane) else { return 0.0 };
        if from == to || !(to - from).is_finite() {
            return if from == to { 0.0 } else { f64::NAN };
        }
        let mut registers = vec![[0.0; POINTS]; self.integrand.end];
        for (own, &register) in registers[Self::VARIABLE + 1..].iter_mut().zip(&self.captured) {
            *own = [outer(register); POINTS];
        }
        let out = vec![[0.0; POINTS]; self.integrand.outputs];
        let mut integrand = Integrand { integral: self, registers, out, lane, surroundings };
        let cuts = integrand.cuts(from.min(to), from.max(to));
        let mut panels: Vec<_> =
            cuts.windows(2).map(|ends| integrand.panel([ends[0], ends[1]])).collect();

        let magnitude = |panels: &[Panel]| panels.iter().map(|panel| panel.magnitude).sum::<f64>();
        let (mut total, mut largest, mut halvings) = (0.0, magnitude(&panels), 0);
        while let Some(panel) = panels.pop() {
            let [left, right] = panel.ends;
            let middle = 0.5 * (left + right);
            let allowed = 0.1 * (relative * largest + absolute);
            let is_tiny = right - left <= 4096.0 * f64::EPSILON * middle.abs();
            if !panel.value.is_finite()
                || (is_tiny && panel.error > 1e4 * allowed)
                || halvings > MOST_HALVINGS
            {
                return f64::NAN;
            } else if is_tiny || (panel.error <= allowed && panel.split.is_none()) {
                total += panel.value;
                continue;
            }
            halvings += 1;
            let middle = panel.split.unwrap_or(middle);
            let halves = [integrand.panel([left, middle]), integrand.panel([middle, right])];
            largest = largest.max(magnitude(&halves));
            for (half, other) in [(halves[0], halves[1]), (halves[1], halves[0])] {
                let half = Panel { descent: [half.value / panel.value, other.value], ..half };
                match half
                    .singular_value(&panel)
                    .filter(|_| right - left < 1e-5 * (to - from).abs() && half.error > allowed)
                {
                    Some(value) => total += value,
                    None => panels.push(half),
                }
            }
        }
        if from < to { total } else { -total }
    }
}

impl Panel {
    /// Next to a singularity such as that of 1/√s, each half is the last one to scale. The halves
    /// that are split off then form a geometric series, whose sum is the value.
    fn singular_value(&self, whole: &Self) -> Option<f64> {
        let [share, other] = self.descent;
        let repeats = (share - whole.descent[0]).abs() < 1e-4 * share;
        (repeats && whole.split.is_none())
            .then(|| if share < 0.999 { other * share / (1.0 - share) } else { f64::NAN })
    }
}

impl Integrand<'_> {
    fn run(&mut self, points: Row<POINTS>) {
        self.registers[Integral::VARIABLE] = points;
        let owner = Owner::Lane(self.lane);
        self.integral.integrand.body.run(
            &mut self.registers,
            &mut self.out,
            self.surroundings,
            owner,
        );
    }

    /// The ends of the first panels: wherever a time that is read passes a break in what it reads.
    fn cuts(&mut self, from: f64, to: f64) -> Vec<f64> {
        let mut cuts = vec![from, to];
        let mut ends = [to; POINTS];
        ends[0] = from;
        self.run(ends);
        for (times, &source) in self.out[self.out.len() - self.integral.sources.len()..]
            .iter()
            .zip(&self.integral.sources)
        {
            let (first, last, known) = (times[0], times[1], cuts.len());
            self.surroundings.cuts(self.lane, source, first.min(last)..first.max(last), &mut cuts);
            // Exact when the time is linear in the variable. Otherwise halving finds the breaks.
            for cut in &mut cuts[known..] {
                *cut = (from + (*cut - first) / (last - first) * (to - from)).clamp(from, to);
            }
        }
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        cuts
    }

    fn panel(&mut self, ends: [f64; 2]) -> Panel {
        let (middle, half) = (0.5 * (ends[0] + ends[1]), 0.5 * (ends[1] - ends[0]));
        let entry = |position: usize| RULE[position.min(14 - position)];
        let mut points = [0.0; POINTS];
        for position in 0..15 {
            let side = if position < 7 { -half } else { half };
            points[position + 1] = middle + side * entry(position)[0];
        }
        // The ends are probed just short of the jump that may lie there.
        let inset = (1e-10 * half).max(128.0 * f64::EPSILON * middle.abs()).min(1e-3 * half);
        (points[0], points[16]) = (ends[0] + inset, ends[1] - inset);
        self.run(points);
        let values = &self.out[0];
        let (mut kronrod, mut gauss, mut magnitude) = (0.0, 0.0, 0.0);
        for (position, value) in values[1..16].iter().enumerate() {
            let [_, weight, gauss_weight] = entry(position);
            kronrod += weight * value;
            gauss += gauss_weight * value;
            magnitude += weight * value.abs();
        }
        let missed = missed_at_edge([values[0], values[1], values[2]])
            .max(missed_at_edge([values[16], values[15], values[14]]));
        let error = half * (kronrod - gauss).abs().max(missed);
        let root = |values: &Row<POINTS>| {
            let before = (0..POINTS - 1).find(|&point| {
                values[point] * values[point + 1] < 0.0
                    || (point > 0
                        && values[point] == 0.0
                        && values[point - 1] * values[point + 1] < 0.0)
            })?;
            let share = values[before] / (values[before] - values[before + 1]);
            Some(points[before] + share * (points[before + 1] - points[before]))
                .filter(|root| root.is_finite())
        };
        let split = self.out[1..self.out.len() - self.integral.sources.len()].iter().find_map(root);
        Panel {
            ends,
            value: half * kronrod,
            magnitude: half * magnitude,
            error,
            split,
            descent: [f64::NAN; 2],
        }
    }
}

/// What both rules would miss if a jump or a sharp kernel lay beyond their outermost point.
/// A smooth integrand changes less over that short gap than over the longer one next to it.
fn missed_at_edge([edge, outermost, next]: [f64; 3]) -> f64 {
    let (beyond, within) = ((edge - outermost).abs(), (outermost - next).abs());
    if beyond > 2.0 * within { (1.0 - RULE[0][0]) * beyond } else { 0.0 }
}
