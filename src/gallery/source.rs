//! Where a table comes from: a CSV file, or a study in the words of the command line.

use std::path::{Path, PathBuf};

use crate::table::{Cell, FileError, Table, rounded};
use crate::table::{Section, Value};
use crate::{Diagnostics, Error, Method, Mode, Study};

const STUDY_KEYS: [&str; 18] = [
    "model",
    "set",
    "vary",
    "samples",
    "measure",
    "at",
    "every",
    "show",
    "runs",
    "seed",
    "until",
    "from",
    "rtol",
    "atol",
    "method",
    "mode",
    "stability",
    "like",
];

/// The solver is good for about this many digits, and more would only make the files larger.
const DIGITS: usize = 7;

type Built = Result<Study, Diagnostics>;

/// What is asked of a study.
#[derive(Clone, Copy)]
pub enum Answer {
    Solution,
    Roots,
    StabilityChart,
}

impl Answer {
    fn of(self, study: &Study) -> Result<Table, Error> {
        Ok(match self {
            Self::Solution => study.solve()?.table,
            Self::StabilityChart => study.stability_chart()?.solve()?.table,
            Self::Roots => study.stability()?.root_table(),
        })
    }
}

pub enum Source {
    File(PathBuf),
    Study(Box<Study>, Answer),
}

impl Source {
    /// Reads the table `name` of `data`. File names are relative to `folder`.
    pub fn read(data: &Section, name: &str, folder: &Path) -> Result<Self, FileError> {
        let own = data.section(name)?;
        if let Some(file) = own.get::<String>("file")? {
            own.allow(&["file"])?;
            return Ok(Self::File(folder.join(file)));
        }
        own.allow(&[&STUDY_KEYS[..], &["file"]].concat())?;
        // Only an earlier table may be named, so that no chain is a circle.
        let mut earlier: Vec<_> = data.keys().into_iter().map(|other| (other, other)).collect();
        let mut last = name;
        let mut chain = vec![own];
        loop {
            earlier.truncate(earlier.iter().take_while(|(other, _)| *other != last).count());
            let latest = &chain[chain.len() - 1];
            let Some(base) = latest.choice_of("earlier study", "like", &earlier)? else { break };
            chain.push(data.section(base)?);
            last = base;
        }
        let options = Options(chain);
        let answer = match options.holder("stability").get("stability")? {
            Some(true) if options.holder("vary").has("vary") => Answer::StabilityChart,
            Some(true) => Answer::Roots,
            _ => Answer::Solution,
        };
        Ok(Self::Study(Box::new(options.study(folder)?), answer))
    }

    /// The table, or the cause of there being none. Failed points of a sweep are rows like others.
    pub fn table(&self) -> Result<Table, String> {
        match self {
            Self::File(path) => Table::read(path).map_err(|fault| fault.to_string()),
            Self::Study(study, answer) => match answer.of(study) {
                Ok(table) => Ok(shortened(&table)),
                Err(fault) => Err(fault.to_string()),
            },
        }
    }
}

/// The table of a study, and then those that it is `like`. The first to have a key gives its value.
struct Options<'a>(Vec<Section<'a>>);

impl<'a> Options<'a> {
    fn study(&self, folder: &Path) -> Result<Study, FileError> {
        let beside = |name: String| match folder.join(&name) {
            path if path.is_file()
                || [".lag", ".toml", ".csv"].iter().any(|it| name.ends_with(it)) =>
            {
                path
            }
            _ => name.into(),
        };
        let home = self.holder("model");
        let study = Study::load(beside(home.require("model")?));
        let mut study = study.map_err(|fault| home.error("model", fault))?;
        study = self.apply(study, "set", |study, text: String| study.set(&text))?;
        study = self.apply(study, "until", Study::until)?;
        study = self.apply(study, "from", Study::from)?;
        study = self.apply(study, "vary", |study, text: String| study.vary(&text))?;
        study = self.apply(study, "samples", Study::samples)?;
        study = self.apply(study, "measure", |study, text: String| study.measure(&text))?;
        study = self.apply(study, "show", |study, text: String| study.show(&text))?;
        study = self.apply(study, "every", Study::every)?;
        study = self.apply(study, "runs", Study::runs)?;
        study = self.apply(study, "seed", |study, seed| Ok(study.seed(seed)))?;
        study = self.apply(study, "rtol", Study::rtol)?;
        study = self.apply(study, "atol", Study::atol)?;
        let home = self.holder("at");
        if let Some(when) = home.get("at")? {
            let when = beside(when);
            study = study.at(&when.to_string_lossy()).map_err(|fault| home.error("at", fault))?;
        }
        let method = self.holder("method").choice("method", &Method::NAMED)?;
        let mode = self.holder("mode").choice("mode", &Mode::NAMED)?;
        Ok(study.method(method.unwrap_or_default()).mode(mode.unwrap_or_default()))
    }

    /// Applies an option once for each of its values.
    fn apply<T: Value>(
        &self,
        study: Study,
        key: &str,
        option: impl Fn(Study, T) -> Built,
    ) -> Result<Study, FileError> {
        let home = self.holder(key);
        home.list(key)?.into_iter().try_fold(study, option).map_err(|fault| home.error(key, fault))
    }

    fn holder(&self, key: &str) -> &Section<'a> {
        self.0.iter().find(|section| section.has(key)).unwrap_or(&self.0[0])
    }
}

/// The table with its values rounded. Times and the first parameter keep every digit.
fn shortened(table: &Table) -> Table {
    let mut short = Table::new(table.names());
    let places = table.position("t").unwrap_or(0);
    for row in table.rows() {
        short.push(row.iter().enumerate().map(|(column, cell)| match cell {
            Cell::Number(value) if column > places => rounded(*value, DIGITS).into(),
            _ => cell.clone(),
        }));
    }
    short
}
