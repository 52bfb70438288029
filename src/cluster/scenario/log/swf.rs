//! The Standard Workload Format of the Parallel Workloads Archive.

use super::{Log, known};
use crate::cluster::scenario::Read;
use crate::table::FileError;

const FIELDS: usize = 18;

pub fn read(text: &str, log: &mut Log) -> Read<()> {
    let path = log.path.clone();
    log.columns.push("cores");
    let mut fields = Vec::with_capacity(FIELDS);
    for (line, text) in (1..).zip(text.lines()) {
        fields.clear();
        match text.split(';').next().unwrap_or_default() {
            plain if plain.is_ascii() => fields.extend(plain.split_ascii_whitespace()),
            other => fields.extend(other.split_whitespace()),
        }
        let refuse = |cause: String| FileError::new(&path, line, cause);
        if fields.is_empty() {
            continue;
        } else if fields.len() != FIELDS {
            let remedy = "complete it, or start it with `;`. A CSV log must be named `.csv`";
            let count = fields.len();
            return Err(refuse(format!(
                "an SWF line has {FIELDS} fields, and this has {count}; {remedy}"
            )));
        }
        let mut numbers = [0.0; FIELDS];
        for (place, (number, field)) in (1..).zip(numbers.iter_mut().zip(&fields)) {
            // Most are whole, and those are read much faster as such.
            let parsed = field.parse::<i32>().map(f64::from).or_else(|_| field.parse());
            *number = parsed.ok().filter(|it| it.is_finite()).ok_or_else(|| {
                refuse(format!("field {place}, `{field}`, is not a number; write -1 for unknown"))
            })?;
        }
        let field = |place: usize| {
            known(numbers[place - 1]).map_err(|why| refuse(format!("in field {place}, {why}")))
        };
        let allocated = field(5)?.filter(|&processors| processors > 0.0);
        let processors = allocated.map_or_else(|| field(8), |_| Ok(allocated))?;
        log.add(line, [field(2)?, field(4)?, processors])?;
    }
    Ok(())
}
