//! Where a steady state loses its stability, as one parameter rises through its range.

use super::space::Space;
use super::stability::{Analyst, Stability};
use crate::solve::{Cause, first_negative};
use crate::study::{Error, Programs, Study};

/// The steps in which the range is searched.
const STEPS: u32 = 200;

/// The first loss of stability.
#[derive(Clone, Debug)]
pub struct Critical {
    /// The parameter, as the model spells it.
    pub parameter: String,
    /// The range that was searched.
    pub range: [f64; 2],
    /// The parameter's value there, and the angular frequency of the root that crosses. There is
    /// none if the steady state is stable throughout, or nowhere.
    pub loss: Option<[f64; 2]>,
    /// The first value that was tried at which it is stable.
    pub first_stable: Option<f64>,
}

impl Study {
    /// Finds the first loss of stability in the range that `parameter` declares, or in one given as
    /// `tau=0:8`.
    pub fn critical(&self, parameter: &str) -> Result<Critical, Error> {
        self.refuse_scenario("stability")?;
        self.refuse_axes("stability_chart")?;
        let space = Space::of_one(self, parameter)?;
        let (analyst, request) = Analyst::new(space.request.clone());
        let (programs, [low, high]) =
            (Programs::lazy(request, self.options.clone()), space.dimensions[0].bounds);
        let at = |value: f64, near: Option<&Stability>| {
            programs
                .at(&[value])
                .map(|program| analyst.at(&program, &self.options, &[value], 1, near))
        };
        let (mut last_stable, mut loss) = (None::<(f64, Stability)>, None);
        let mut first_stable = None;
        for value in (0..=STEPS).map(|step| low + (high - low) * f64::from(step) / f64::from(STEPS))
        {
            match (at(value, last_stable.as_ref().map(|(_, near)| near))?, last_stable.take()) {
                (Ok(stability), _) if stability.stable => {
                    first_stable.get_or_insert(value);
                    last_stable = Some((value, stability));
                }
                (Err(failure), _) if matches!(failure.cause, Cause::TooLarge(_)) => {
                    return Err(Error::Solve { failure, run: None });
                }
                // A steady state that vanishes, as at a fold, is lost too.
                (lost, Some((before, near))) => {
                    let margin = |value: f64| {
                        at(value, Some(&near))
                            .ok()
                            .and_then(Result::ok)
                            .map_or(-1.0, |there| -there.growth())
                    };
                    let margins = [
                        -near.growth(),
                        lost.map_or(-1.0, |lost| -lost.growth()).min(-f64::MIN_POSITIVE),
                    ];
                    let value =
                        first_negative(margin, [before, value], margins, 1e-13 * value.abs());
                    let root =
                        at(value, Some(&near))?.ok().and_then(|there| there.roots.first().copied());
                    loss = Some([value, root.map_or(0.0, |root| root.im)]);
                    break;
                }
                (_, None) => {}
            }
        }
        Ok(Critical {
            parameter: space.dimensions[0].name.clone(),
            range: [low, high],
            loss,
            first_stable,
        })
    }
}
