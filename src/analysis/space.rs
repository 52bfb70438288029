//! The parameters that are drawn, and the points that are tried among them.

use crate::compile::{DeclaredRange, Program, Request, Rows, Setting, Value};
use crate::language::{Diagnostic, Diagnostics, Kind, Source, parse_reference};
use crate::study::{Study, sobol};

/// With more dimensions than this, the corners are drawn and not all tried.
const ALL_CORNERS: usize = 6;

pub struct Dimension {
    pub name: String,
    pub bounds: [f64; 2],
    pub default: f64,
    /// Whether it is a size or an index.
    pub is_whole: bool,
}

pub struct Space {
    /// The study's request, with each dimension as a varied parameter.
    pub request: Request,
    pub dimensions: Vec<Dimension>,
}

impl Space {
    /// Every parameter that declares a range, and that no setting pins.
    pub fn of(study: &Study) -> Result<Self, Diagnostics> {
        let is_free =
            |range: &DeclaredRange| {
                study.request.settings.iter().all(|setting| {
                    setting.symbol != range.symbol || !setting.target.indices.is_empty()
                })
            };
        let mut space =
            Self::new(&study.request, study.request.ranges()?.into_iter().filter(is_free))?;
        let is_outside = |it: &&Dimension| !(it.bounds[0]..=it.bounds[1]).contains(&it.default);
        if let Some(Dimension { name, bounds: [low, high], default, .. }) =
            space.dimensions.iter().find(is_outside)
        {
            let fault =
                Diagnostic::new(format!("`{name}` is {default}, outside its range {low}..{high}"));
            return Err(fault
                .help(format!("widen the range, or pin it with `--set {name}={default}`"))
                .into());
        }
        for index in 0..space.dimensions.len() {
            let (mut point, mut request) = (space.defaults(), space.request.clone());
            request.rows = Rows::AtEnd;
            if point[index].fract() == 0.0 && Program::compile(&request, &point).is_ok() {
                point[index] +=
                    if point[index] < space.dimensions[index].bounds[1] { 0.25 } else { -0.25 };
                let is_about_wholeness =
                    |fault: &Diagnostic| fault.message().contains("must be whole");
                space.dimensions[index].is_whole = Program::compile(&request, &point)
                    .is_err_and(|faults| faults.iter().any(is_about_wholeness));
            }
        }
        Ok(space)
    }

    /// The one parameter of `NAME` or `NAME=FIRST:LAST`.
    pub fn of_one(study: &Study, text: &str) -> Result<Self, Diagnostics> {
        let (whole, mut request) = (Source::typed("--critical", text), study.request.clone());
        let equals = whole.text().find('=');
        let name = parse_reference(&whole.part(0..equals.unwrap_or(whole.range.len())))?;
        let symbol = request.model.contents().expect(&name.name, &[Kind::Parameter])?.id;
        let remedy = format!(
            "declare it with `in FIRST..LAST`, or write `{}=FIRST:LAST` here",
            name.span.text()
        );
        let no_range = || whole.error("this needs a single parameter with a range").help(&remedy);
        let bounds = match equals
            .map(|equals| crate::study::split(&whole.part(equals + 1..whole.range.len()), ':'))
            .as_deref()
        {
            _ if !name.is_bare() => return Err(no_range().into()),
            Some([first, last]) => [request.number(first)?, request.number(last)?],
            Some(_) => return Err(no_range().into()),
            None => {
                request
                    .ranges()?
                    .into_iter()
                    .find(|range| range.symbol == symbol)
                    .ok_or_else(no_range)?
                    .bounds
            }
        };
        request.settings.retain(|setting| setting.symbol != symbol);
        Self::new(&request, [DeclaredRange { symbol, bounds, default: bounds[0] }])
    }

    fn new(
        request: &Request,
        ranges: impl IntoIterator<Item = DeclaredRange>,
    ) -> Result<Self, Diagnostics> {
        let (mut request, mut dimensions) = (request.clone(), Vec::new());
        for DeclaredRange { symbol, bounds, default } in ranges {
            let name = request.model.contents().symbols[symbol].target.name.span.clone();
            request.add(Setting {
                target: parse_reference(&name)?,
                symbol,
                value: Value::Varied(dimensions.len()),
            })?;
            dimensions.push(Dimension {
                name: name.text().into(),
                bounds,
                default,
                is_whole: false,
            });
        }
        Ok(Self { request, dimensions })
    }

    pub fn defaults(&self) -> Vec<f64> {
        self.dimensions.iter().map(|dimension| dimension.default).collect()
    }

    /// The point that lies these shares of the way through the ranges.
    pub fn point(&self, share: impl Fn(usize) -> f64) -> Vec<f64> {
        self.dimensions
            .iter()
            .enumerate()
            .map(|(index, dimension)| dimension.value(share(index)))
            .collect()
    }

    pub fn allows(&self, point: &[f64]) -> bool {
        crate::interrupt::checkpoint();
        let is_inside = |(dimension, value): (&Dimension, &f64)| {
            (dimension.bounds[0]..=dimension.bounds[1]).contains(value)
        };
        self.dimensions.iter().zip(point).all(is_inside)
            && self.request.assumes(point).unwrap_or(false)
    }

    /// The defaults, the corners, and so many Sobol points, of those that the assumptions allow.
    pub fn draw(&self, samples: u64, seed: u64) -> Result<Vec<Vec<f64>>, Diagnostics> {
        self.request.assumes(&self.defaults())?;
        let (size, mut points) = (self.dimensions.len(), vec![self.defaults()]);
        let share = |number: u64, index: usize| sobol(number, index as u32 % 256, seed as u32);
        for corner in 0..1u64 << size.min(ALL_CORNERS) {
            points.push(self.point(|index| {
                if size <= ALL_CORNERS {
                    (corner >> index & 1) as f64
                } else {
                    share(corner, index).round()
                }
            }));
        }
        points.retain(|point| self.allows(point));
        let drawn = (0..if size > 0 { 200 * samples } else { 0 })
            .map(|number| self.point(|index| share(number, index)));
        points.extend(drawn.filter(|point| self.allows(point)).take(samples as usize));
        let mut seen = std::collections::HashSet::new();
        points.retain(|point| {
            seen.insert(point.iter().map(|value| value.to_bits()).collect::<Vec<_>>())
        });
        if points.is_empty() {
            return Err(Diagnostic::new("no parameters were found that `assume` allows")
                .help("loosen it, or widen the ranges")
                .into());
        }
        Ok(points)
    }
}

impl Dimension {
    pub fn value(&self, share: f64) -> f64 {
        let [low, high] = self.bounds;
        let value = if share >= 1.0 { high } else { low + share.max(0.0) * (high - low) };
        if self.is_whole {
            value.round().clamp(low.ceil(), high.floor().max(low.ceil()))
        } else {
            value
        }
    }

    pub fn share(&self, value: f64) -> f64 {
        (value - self.bounds[0]) / (self.bounds[1] - self.bounds[0]).max(f64::MIN_POSITIVE)
    }
}
