//! The rightmost characteristic roots of a steady state.
//!
//! The past is replaced by its values at Chebyshev points, which makes the roots eigenvalues
//! (Breda, Maset and Vermiglio, 2005). Newton's method on the true equation then refines them.

use nalgebra::{Complex, DMatrix, DVector};

use super::field::Field;

type Number = Complex<f64>;

const FEWEST_POINTS: usize = 10;
const LARGEST_MATRIX: usize = 1200;
const MOST_POINTS: usize = 200;

/// A characteristic root in the upper half-plane. A disturbance goes as e^(zt).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Root {
    /// The rate of growth.
    pub re: f64,
    /// The angular frequency.
    pub im: f64,
    /// How many roots lie here.
    pub multiplicity: usize,
}

pub struct Spectrum {
    /// Rightmost first.
    pub roots: Vec<Root>,
    /// The frequency above which roots may have been missed, if there is one.
    pub searched_to: Option<f64>,
}

pub struct Characteristic<'a, 'f> {
    field: &'f mut Field<'a>,
    states: &'f DVector<f64>,
    present: DMatrix<f64>,
    longest: f64,
}

impl<'a, 'f> Characteristic<'a, 'f> {
    pub fn new(field: &'f mut Field<'a>, states: &'f DVector<f64>) -> Self {
        field.longest = 0.0;
        let present = field.response(states, 1.0, &|_, _| 0.0);
        Self { longest: field.longest, field, states, present }
    }

    /// The `wanted` rightmost roots, without the `conserved` ones at zero.
    pub fn spectrum(&mut self, wanted: usize, conserved: usize) -> Option<Spectrum> {
        if self.longest == 0.0 {
            let all = eigenvalues(&self.field.jacobian(self.states))?;
            return Some(Spectrum {
                roots: self.refined(all, wanted, conserved),
                searched_to: None,
            });
        }
        let mut points = FEWEST_POINTS + 5 * (wanted - 1);
        loop {
            let (nodes, responses) = self.responses(points);
            let basis = self.read_in_the_past(&responses);
            let rank = basis.ncols();
            let most = (LARGEST_MATRIX.saturating_sub(self.present.nrows()) / rank.max(1))
                .clamp(FEWEST_POINTS, MOST_POINTS);
            if points > most {
                points = most;
                continue;
            }
            let resolved = (points as f64 - 6.0) / (0.6 * self.longest);
            let mut all = eigenvalues(&self.collocation(&nodes, &responses, &basis))?;
            all.retain(|z| rank == 0 || z.re > 0.0 || z.norm() <= 1.5 * resolved);
            let mut roots = self.refined(all, wanted, conserved);

            let frequency = |root: Option<&Root>| {
                self.highest_frequency(&nodes, &responses, root.map_or(0.0, |root| root.re))
            };
            let needed = frequency(roots.last());
            if rank == 0 || (needed <= resolved && !roots.is_empty()) {
                return Some(Spectrum { roots, searched_to: None });
            } else if points >= most {
                // Fewer roots with none missed are better than more with gaps.
                let sure =
                    roots.iter().take_while(|root| frequency(Some(root)) <= resolved).count();
                let searched_to = (sure == 0 && frequency(None) > resolved).then_some(resolved);
                if searched_to.is_some() {
                    let leading = roots.first().map_or(f64::NEG_INFINITY, |root| root.re);
                    let fast = self.probe(resolved).filter(|z| z.re > leading + 1e-9 * z.re.abs());
                    roots.splice(
                        ..0,
                        fast.map(|z| Root { re: z.re, im: z.im.abs(), multiplicity: 1 }),
                    );
                }
                roots.truncate(if sure > 0 { sure } else { wanted });
                return Some(Spectrum { roots, searched_to });
            }
            let enough = if roots.is_empty() {
                2.0 * points as f64
            } else {
                0.6 * needed * self.longest + 7.0
            };
            points = (enough.min(4.0 * points as f64) as usize).clamp(points + 1, most);
        }
    }

    /// The Chebyshev points from now back to the longest delay, and the response to the polynomial
    /// that is 1 at each and 0 at the others.
    fn responses(&mut self, points: usize) -> (Vec<f64>, Vec<DMatrix<f64>>) {
        let angle = std::f64::consts::PI / points as f64;
        let nodes: Vec<_> = (0..=points)
            .map(|node| 0.5 * self.longest * ((angle * node as f64).cos() - 1.0))
            .collect();
        let slopes = differentiation(&nodes);
        let response = |node: usize| {
            let shape = |past: f64, derivative: u8| match derivative {
                0 => interpolate(&nodes, past, |other| f64::from(other == node)),
                _ => interpolate(&nodes, past, |other| slopes[(other, node)]),
            };
            self.field.response(self.states, 0.0, &shape)
        };
        let responses = (0..=points).map(response).collect();
        (nodes, responses)
    }

    /// The combinations of the states that are read in the past. Often one is enough.
    fn read_in_the_past(&self, responses: &[DMatrix<f64>]) -> DMatrix<f64> {
        let size = self.present.nrows();
        let gram = responses
            .iter()
            .fold(DMatrix::zeros(size, size), |sum, response| sum + response.tr_mul(response));
        let decomposition = gram.symmetric_eigen();
        let is_read = |&index: &usize| {
            decomposition.eigenvalues[index]
                > 1e-14 * decomposition.eigenvalues.max().max(f64::MIN_POSITIVE)
        };
        decomposition.eigenvectors.select_columns(&(0..size).filter(is_read).collect::<Vec<_>>())
    }

    /// The matrix whose eigenvalues are near the roots. It follows only the `basis` into the past.
    fn collocation(
        &self,
        nodes: &[f64],
        responses: &[DMatrix<f64>],
        basis: &DMatrix<f64>,
    ) -> DMatrix<f64> {
        let (size, points) = (self.present.nrows(), nodes.len() - 1);
        let (rank, slopes) = (basis.ncols(), differentiation(nodes));
        let mut matrix = DMatrix::zeros(size + rank * points, size + rank * points);
        matrix.view_mut((0, 0), (size, size)).copy_from(&(&self.present + &responses[0]));
        for node in 1..=points {
            let own = size + rank * (node - 1);
            matrix.view_mut((0, own), (size, rank)).copy_from(&(&responses[node] * basis));
            matrix
                .view_mut((own, 0), (rank, size))
                .copy_from(&(basis.transpose() * slopes[(node, 0)]));
            for other in 1..=points {
                matrix
                    .view_mut((own, size + rank * (other - 1)), (rank, rank))
                    .fill_diagonal(slopes[(node, other)]);
            }
        }
        matrix
    }

    /// No root to the right of `growth` has a higher frequency: one is an eigenvalue of the present
    /// matrix plus the delayed ones, and so lies in their numerical range.
    fn highest_frequency(&self, nodes: &[f64], responses: &[DMatrix<f64>], growth: f64) -> f64 {
        let norm = |matrix: &DMatrix<f64>| {
            (matrix.abs().row_sum().max() * matrix.abs().column_sum().max())
                .sqrt()
                .min(matrix.norm())
        };
        let delayed: f64 = nodes
            .iter()
            .zip(responses)
            .map(|(past, response)| norm(response) * (growth * past).exp())
            .sum();
        let rotation = 0.5 * norm(&(&self.present - self.present.transpose()));
        // For a stiff matrix that range is far wider than where its eigenvalues can be moved to.
        let own = (rotation * self.longest > 100.0).then(|| eigenvalues(&self.present)).flatten();
        let turning =
            own.map(|own| own.iter().fold(2.0 * delayed, |most, z| most.max(z.im + 2.0 * delayed)));
        delayed + turning.map_or(rotation, |turning| turning.min(rotation))
    }

    fn refined(&mut self, mut all: Vec<Number>, wanted: usize, conserved: usize) -> Vec<Root> {
        all.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
        all.drain(..conserved.min(all.len()));
        all.retain(|z| z.im >= 0.0);
        all.sort_by(|a, b| b.re.total_cmp(&a.re));
        let mut roots: Vec<Root> = Vec::new();
        for guess in all {
            if roots.len() >= wanted && guess.re < roots[wanted - 1].re - 1e-3 * guess.norm() {
                break;
            }
            let Some(z) = self.newton(guess) else { continue };
            let is_real = z.im.abs() <= 1e-6 * z.norm();
            let (im, multiplicity) =
                if is_real { (0.0, 1 + usize::from(guess.im > 0.0)) } else { (z.im.abs(), 1) };
            match roots
                .iter_mut()
                .find(|root| (root.re - z.re).hypot(root.im - im) <= 1e-6 * z.norm())
            {
                Some(same) => same.multiplicity += multiplicity,
                None => roots.push(Root { re: z.re, im, multiplicity }),
            }
            roots.sort_by(|a, b| b.re.total_cmp(&a.re));
        }
        roots.truncate(wanted);
        roots
    }

    /// The rightmost root that Newton's method finds above the frequencies that the points resolve.
    /// There the roots lie in chains, a delay's frequency apart, which peak at a resonance of the
    /// undelayed equations or, for a neutral one, far out.
    fn probe(&mut self, resolved: f64) -> Option<Number> {
        let spacing = std::f64::consts::TAU / self.longest;
        let resonances = eigenvalues(&self.present)?.into_iter().map(|z| z.im);
        let far = (0..8).map(|power| resolved * 4f64.powi(power));
        let best_near = |this: &mut Self, frequencies: Vec<f64>, growth: f64| {
            let around = |at: f64| {
                [0.0, 0.25, 0.5, 0.75].map(|turn| Number::new(growth, at + turn * spacing))
            };
            let found = frequencies.into_iter().flat_map(around).map(|guess| this.iterate(guess));
            found
                .filter(|(z, step)| *step <= 1e-12 * z.norm() && z.norm() > 0.5 * resolved)
                .map(|(z, _)| z)
                .max_by(|a, b| a.re.total_cmp(&b.re))
        };
        let starts =
            resonances.filter(|&frequency| frequency > 0.5 * resolved).chain(far).collect();
        let mut best = best_near(self, starts, 0.0)?;
        for links in [256.0, 64.0, 16.0, 8.0, 4.0, 2.0, 1.0, 1.0] {
            let beside = [-links, links].map(|links| best.im.abs() + links * spacing);
            best =
                best_near(self, beside.into(), best.re).filter(|z| z.re > best.re).unwrap_or(best);
        }
        Some(best)
    }

    /// The root near an eigenvalue, unless that is only an artefact of the points.
    fn newton(&mut self, guess: Number) -> Option<Number> {
        let (z, _) = self.iterate(guess);
        let floor = if self.longest > 0.0 { 1e-3 / self.longest } else { f64::INFINITY };
        ((z - guess).norm() <= 0.02 * guess.norm() + floor).then_some(z)
    }

    /// Newton's method for as long as its steps shrink. Also gives the last step's length.
    fn iterate(&mut self, guess: Number) -> (Number, f64) {
        let (mut z, mut last) = (guess, f64::INFINITY);
        for _ in 0..80 {
            let [value, slope] = [0, 1].map(|order| self.matrix(z, order));
            // The logarithm of the determinant has this trace as its derivative.
            let Some(step) = value
                .lu()
                .solve(&slope)
                .map(|ratio| ratio.trace().inv())
                .filter(|step| step.norm() < last)
            else {
                break;
            };
            (z, last) = (z - step, step.norm());
            if last <= 1e-15 * z.norm() {
                break;
            }
        }
        (z, last)
    }

    /// The characteristic matrix at `z`, or its derivative.
    fn matrix(&mut self, z: Number, order: u8) -> DMatrix<Number> {
        let shape = |past: f64, derivative: u8| {
            let factor = match (order, derivative) {
                (0, 0) => Number::ONE,
                (0, _) => z,
                (_, 0) => past.into(),
                _ => z * past + 1.0,
            };
            factor * (z * past).exp()
        };
        let mut part = |take: fn(Number) -> f64| {
            self.field.response(self.states, 0.0, &|past, derivative| take(shape(past, derivative)))
        };
        let mut matrix = part(|z| z.re).zip_map(&part(|z| z.im), |re, im| -Number::new(re, im));
        if order == 0 {
            matrix -= self.present.map(Number::from);
        }
        matrix.set_diagonal(&matrix.diagonal().add_scalar(if order == 0 {
            z
        } else {
            Number::ONE
        }));
        matrix
    }
}

fn eigenvalues(matrix: &DMatrix<f64>) -> Option<Vec<Number>> {
    let view =
        faer::MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols());
    matrix.sum().is_finite().then(|| view.eigenvalues().ok())?
}

fn weight(node: usize, nodes: &[f64]) -> f64 {
    let size = if node == 0 || node + 1 == nodes.len() { 0.5 } else { 1.0 };
    if node.is_multiple_of(2) { size } else { -size }
}

/// The polynomial with these values at the Chebyshev nodes, by the barycentric formula.
fn interpolate(nodes: &[f64], at: f64, value: impl Fn(usize) -> f64) -> f64 {
    let (mut above, mut below) = (0.0, 0.0);
    for (node, &position) in nodes.iter().enumerate() {
        if at == position {
            return value(node);
        }
        let term = weight(node, nodes) / (at - position);
        (above, below) = (above + term * value(node), below + term);
    }
    above / below
}

/// From values at the nodes to slopes there.
fn differentiation(nodes: &[f64]) -> DMatrix<f64> {
    let entry = |row: usize, column: usize| {
        weight(column, nodes) / (weight(row, nodes) * (nodes[row] - nodes[column]))
    };
    let mut matrix = DMatrix::from_fn(nodes.len(), nodes.len(), |row, column| {
        if row == column { 0.0 } else { entry(row, column) }
    });
    matrix.set_diagonal(&-matrix.column_sum());
    matrix
}
