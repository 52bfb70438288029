//! Where values on a grid cross a level, as smooth lines. Places are on the page.
//!
//! Marching squares finds the edges of the grid that a contour crosses. Interpolating along them
//! gives a staircase wherever the values have a kink, as a minimum that levels off at zero does. So
//! each crossing may slide as far as the values around it disagree, and the line is eased straight.

use std::collections::BTreeMap;

use super::geometry::{between, point};
use super::ruler::sort_distinct;
use crate::figure::{Point, Sample, Side};

const RELAXATIONS: usize = 8;
const ROUNDINGS: usize = 2;

/// A column and a row of the grid. Those just beyond it have no value.
type Node = (isize, isize);
/// A node within the region, and its neighbour outside.
type Edge = (Node, Node);

pub struct Field {
    xs: Vec<f64>,
    ys: Vec<f64>,
    values: BTreeMap<Node, f64>,
}

/// The border of the places where a field is on one side of a level.
#[derive(Default)]
pub struct Border {
    /// Closed outlines, which also run along the rim of the values.
    pub outlines: Vec<Vec<Point>>,
    /// The parts of them that have a value on both sides.
    pub lines: Vec<Vec<Point>>,
}

impl Field {
    pub fn new(samples: &[Sample]) -> Self {
        let (mut xs, mut ys) = samples.iter().map(|sample| (sample.at.x, sample.at.y)).unzip();
        sort_distinct(&mut xs);
        sort_distinct(&mut ys);
        let rank = |places: &[f64], place| places.partition_point(|other| *other < place) as isize;
        let valued = samples.iter().filter_map(|Sample { at, reading }| {
            Some(((rank(&xs, at.x), rank(&ys, at.y)), reading.value()?))
        });
        Self { values: valued.collect(), xs, ys }
    }

    pub fn border(&self, side: Side, level: f64) -> Border {
        let mut next = self.successors(side, level);
        let mut border = Border::default();
        while let Some((first, second)) = next.pop_first() {
            let rest = std::iter::successors(Some(second), |edge| next.remove(edge));
            let mut edges: Vec<Edge> = [first].into_iter().chain(rest).collect();
            // Starting at the rim keeps each line in one piece.
            let is_rim = |edge: &Edge| !self.values.contains_key(&edge.1);
            if let Some(rim) = edges.iter().position(is_rim) {
                edges.pop();
                edges.rotate_left(rim);
            }
            let mut outline = Vec::new();
            for stretch in edges.chunk_by(|a, b| is_rim(a) == is_rim(b)) {
                if is_rim(&stretch[0]) {
                    let half_way = |(a, b): &Edge| between(self.place(*a), self.place(*b), 0.5);
                    outline.extend(stretch.iter().map(half_way));
                } else {
                    let line = smooth(stretch.iter().map(|edge| self.crossing(*edge, level)));
                    outline.extend(&line);
                    border.lines.push(line);
                }
            }
            border.outlines.push(outline);
        }
        border
    }

    /// For each edge that leaves the region, the next one around it.
    fn successors(&self, side: Side, level: f64) -> BTreeMap<Edge, Edge> {
        let is_in = |node: Node| self.values.get(&node).is_some_and(|v| side.holds(*v, level));
        let mut next = BTreeMap::new();
        for &node in self.values.keys().filter(|node| is_in(**node)) {
            for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                let outside = (node.0 + dx, node.1 + dy);
                if is_in(outside) {
                    continue;
                }
                let [ahead, diagonal] = [node, outside].map(|(x, y)| (x - dy, y + dx));
                let successor = match (is_in(ahead), is_in(diagonal)) {
                    (false, _) => (node, ahead),
                    (true, false) => (ahead, diagonal),
                    (true, true) => (diagonal, outside),
                };
                next.insert((node, outside), successor);
            }
        }
        next
    }

    /// A node beyond the grid has the place of the nearest within it.
    fn place(&self, (column, row): Node) -> Point {
        let nearest =
            |places: &[f64], at: isize| places[(at.max(0) as usize).min(places.len() - 1)];
        point(nearest(&self.xs, column), nearest(&self.ys, row))
    }

    /// Brackets the crossing by interpolation, and by extrapolation from either side.
    fn crossing(&self, (inside, outside): Edge, level: f64) -> Crossing {
        let node = |step: isize| {
            (inside.0 + step * (outside.0 - inside.0), inside.1 + step * (outside.1 - inside.1))
        };
        let estimate = |step: isize| {
            let (from, to) = (self.values.get(&node(step))?, self.values.get(&node(step + 1))?);
            let share = step as f64 + (level - from) / (to - from);
            (!share.is_nan()).then_some(share)
        };
        // If just one side heads for the level, the other has levelled off, and would mislead.
        let heading = [-1, 1].map(|side| estimate(side).filter(|at| (0.0..=1.0).contains(at)));
        let estimates = (-1..=1).filter_map(estimate).map(|share| share.clamp(0.0, 1.0));
        Crossing {
            ends: [self.place(inside), self.place(outside)],
            likely: heading[0].xor(heading[1]).or(estimate(0)).unwrap_or(0.5),
            least: estimates.clone().fold(1.0, f64::min),
            most: estimates.fold(0.0, f64::max),
        }
    }
}

/// The stretch of an edge where a contour may cross it, in shares of its length.
struct Crossing {
    ends: [Point; 2],
    likely: f64,
    least: f64,
    most: f64,
}

impl Crossing {
    fn at(&self, share: f64) -> Point {
        between(self.ends[0], self.ends[1], share.max(self.least).min(self.most))
    }

    /// The allowed place that is nearest to the straight line through `a` and `b`.
    fn in_line_with(&self, a: Point, b: Point) -> Option<Point> {
        let offset = |at: Point| (at.x - a.x) * (b.y - a.y) - (at.y - a.y) * (b.x - a.x);
        let [from, to] = self.ends.map(offset);
        (from != to).then(|| self.at(from / (from - to)))
    }
}

fn smooth(crossings: impl Iterator<Item = Crossing>) -> Vec<Point> {
    let crossings: Vec<_> = crossings.collect();
    let mut line: Vec<_> = crossings.iter().map(|crossing| crossing.at(crossing.likely)).collect();
    let is_closed = line.first() == line.last();
    for _ in 0..RELAXATIONS {
        for index in 1..line.len() - 1 {
            let taut = crossings[index].in_line_with(line[index - 1], line[index + 1]);
            line[index] = taut.unwrap_or(line[index]);
        }
        if !is_closed && line.len() > 3 {
            let last = line.len() - 1;
            for [end, near, far] in [[0, 1, 2], [last, last - 1, last - 2]] {
                line[end] = crossings[end].in_line_with(line[near], line[far]).unwrap_or(line[end]);
            }
        }
    }
    (0..ROUNDINGS).fold(line, |line, _| cut_corners(&line))
}

/// One step of Chaikin's method, which keeps the ends.
fn cut_corners(line: &[Point]) -> Vec<Point> {
    let cuts = line.array_windows().flat_map(|[a, b]| [0.25, 0.75].map(|s| between(*a, *b, s)));
    line.first().copied().into_iter().chain(cuts).chain(line.last().copied()).collect()
}
