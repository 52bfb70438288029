//! The `[workload]` of a scenario: a stream of jobs, of applications, or a log.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use super::distribution::{Distribution, Random, call};
use super::keys::{Bound, Keys, Read};
use super::log::{Log, Logs};
use super::machines::Services;
use super::profile::{PROFILE_KEYS, Profile};
use crate::cluster::task::Task;
use crate::table::unknown;

const MOST_JOBS: u64 = 10_000_000_000;
const MOST_TASKS: u64 = 10_000_000;
const MOST_COMPONENTS: usize = 1000;

pub struct Workload {
    /// How many jobs arrive, or how many applications if there are components.
    pub arrivals: u64,
    pub timing: Timing,
    pub origin: Option<u32>,
    /// Each with the share of the jobs that are in it or in an earlier one.
    pub classes: Vec<(f64, Profile)>,
    pub components: Vec<Component>,
}

pub enum Timing {
    /// The time between bursts, and the arrivals in each.
    Drawn { gap: Distribution, burst: Option<Distribution> },
    /// With its arrival times divided by the `pace`.
    Logged { log: Arc<Log>, pace: f64 },
}

/// Like tasks of an application.
pub struct Component {
    /// Their places in it.
    pub tasks: Range<usize>,
    pub profile: Profile,
    /// If given, a task's work is drawn once, and each application multiplies it by this.
    pub jitter: Option<Distribution>,
    /// The number of components that it waits for.
    pub inputs: u32,
    pub consumers: Vec<Consumer>,
}

pub struct Consumer {
    pub component: usize,
    /// Whether each of its tasks waits only for the task in the same place.
    pub is_one_to_one: bool,
}

impl Workload {
    pub fn read(
        top: &Keys,
        services: &Services,
        nodes: usize,
        logs: &Logs,
        notes: &mut Vec<String>,
    ) -> Read<Self> {
        let own = [
            "jobs",
            "applications",
            "arrivals",
            "burst",
            "trace",
            "pace",
            "origin",
            "classes",
            "components",
        ];
        let table = top.table("workload", &[&own[..], &PROFILE_KEYS].concat())?;
        let mut common = Profile::default().amended(&table, services)?;
        let mut origin = table.count("origin", 1..=nodes as u64)?.map(|node| node as u32 - 1);
        let refuse = |keys: &[&str], why: &str| {
            let is_meant =
                |key: &&&str| table.has(key) && table.is_changed(key) >= table.is_changed("trace");
            let stray = keys.iter().find(is_meant);
            stray.map_or(Ok(()), |key| Err(table.error(key, format!("`{key}` {why}; remove it"))))
        };
        // A log that is named on the command line replaces the file's own jobs.
        if let Some(name) = table.get::<String>("trace")? {
            refuse(
                &["arrivals", "burst", "work", "applications", "classes", "components"],
                "cannot go with `trace`",
            )?;
            let path = table.home.beside("", !table.is_changed("trace")).resolve(&name);
            let log = logs.read(&path, services, nodes).map_err(|fault| match fault.line {
                None => table.error("trace", fault),
                Some(_) => fault,
            })?;
            let most = table.count("jobs", 1..=MOST_JOBS)?;
            let most = most.filter(|_| table.is_changed("jobs") >= table.is_changed("trace"));
            let pace = table.number("pace", Bound::Positive)?.unwrap_or(1.0);
            common.work = None;
            notes.extend(log.notes());
            let slack = log.columns.contains(&"deadline").then_some(&"slack");
            for &key in log.columns.iter().chain(slack).filter(|key| table.has(key)) {
                if table.is_changed(key) >= table.is_changed("trace") {
                    notes.push(format!("`workload.{key}` overrides what the log says of each job"));
                } else {
                    common.give_way(key);
                    origin.take_if(|_| key == "origin");
                }
            }
            return Ok(Self {
                arrivals: most.unwrap_or(MOST_JOBS).min(log.tasks.len() as u64),
                timing: Timing::Logged { log, pace },
                origin,
                classes: vec![(1.0, common)],
                components: Vec::new(),
            });
        }
        refuse(&["pace"], "is for a `trace`")?;
        let components = components(&table, &common, services)?;
        let (arrivals, classes) = match components.last() {
            Some(last) => {
                refuse(
                    &["jobs", "classes"],
                    "cannot go with components, which `applications` counts",
                )?;
                let most = MOST_JOBS / last.tasks.end as u64;
                (table.count("applications", 1..=most)?.unwrap_or(1), Vec::new())
            }
            None => {
                refuse(&["applications"], "needs [[workload.components]]")?;
                let jobs = table.count("jobs", 1..=MOST_JOBS)?;
                (
                    jobs.ok_or_else(|| table.missing("jobs", "10000"))?,
                    classes(&table, common, services)?,
                )
            }
        };
        Ok(Self { arrivals, timing: timing(&table, arrivals)?, origin, classes, components })
    }

    pub fn jobs(&self) -> u64 {
        self.arrivals * self.components.last().map_or(1, |last| last.tasks.end as u64)
    }

    /// The component that has the task at a place, and its number.
    pub fn component_of(&self, place: usize) -> (usize, &Component) {
        let number = self.components.partition_point(|component| component.tasks.end <= place);
        (number, &self.components[number])
    }

    pub fn has_deadlines(&self) -> bool {
        matches!(&self.timing, Timing::Logged { log, .. } if log.has_deadlines)
            || self.profiles().any(|(_, profile)| profile.has_deadlines())
    }

    /// The mean work of a job, or 1 if jobs have none.
    pub fn mean_work(&self) -> f64 {
        let mean_of = |profile: &Profile| profile.work.as_ref().map_or(0.0, Distribution::mean);
        let mean = match &self.timing {
            Timing::Logged { log, .. } => log.mean_work,
            _ => self.profiles().map(|(share, profile)| share * mean_of(profile)).sum(),
        };
        if mean.is_normal() { mean } else { 1.0 }
    }

    /// The work of another job like this one.
    pub fn draw_work(&self, task: &Task, random: &mut Random) -> f64 {
        match (&self.timing, self.classes.get(task.kind as usize)) {
            (Timing::Logged { log, .. }, _) => {
                log.tasks[random.random_range(0..log.tasks.len())].work
            }
            (_, Some((_, profile))) => profile.draw_work(random),
            (_, None) => self.component_of(task.kind as usize).1.profile.draw_work(random),
        }
    }

    /// Each profile, with its share of the jobs.
    fn profiles(&self) -> impl Iterator<Item = (f64, &Profile)> {
        let tasks = (self.jobs() / self.arrivals) as f64;
        let parts =
            self.components.iter().map(move |it| (it.tasks.len() as f64 / tasks, &it.profile));
        let classes = self.classes.iter().scan(0.0, |before, (through, profile)| {
            Some((through - std::mem::replace(before, *through), profile))
        });
        classes.chain(parts)
    }
}

fn timing(table: &Keys, arrivals: u64) -> Read<Timing> {
    let text = table.get::<String>("arrivals").ok().flatten();
    let called =
        text.map(|text| table.understand("arrivals", &text, |it| call(it, table.calculator)));
    let (name, arguments) = called.transpose()?.flatten().unwrap_or_default();
    let refuse = |form| {
        Err(table.error(
            "arrivals",
            format!("the arguments do not fit; write {form}, and not {arguments:?}"),
        ))
    };
    let gap = match (name.as_str(), &arguments[..]) {
        ("poisson", &[rate]) if rate > 0.0 => Distribution::Exponential { mean: rate.recip() },
        ("poisson", _) => return refuse("poisson(RATE), with a rate above 0"),
        ("every", &[gap]) if gap >= 0.0 => Distribution::Constant(gap),
        ("every", _) => return refuse("every(GAP), with a gap of at least 0"),
        _ if crate::table::nearest(&name, ["poisson", "every"]).is_some() => {
            return Err(table
                .error("arrivals", unknown("process", &name, ["poisson", "every"].into_iter())));
        }
        _ => match table.distribution("arrivals", Bound::NotNegative)? {
            Some(gap) => gap,
            None if arrivals == 1 => Distribution::Constant(0.0),
            None => return Err(table.missing("arrivals", "\"poisson(9)\"`, or for all at once `0")),
        },
    };
    let burst = table.distribution("burst", Bound::Positive)?;
    if burst.as_ref().is_some_and(|burst| !burst.is_count()) {
        return Err(
            table.error("burst", "`burst` must be whole; write a number, or geometric(MEAN)")
        );
    }
    Ok(Timing::Drawn { gap, burst })
}

fn with_work(table: &Keys, profile: Profile) -> Read<Profile> {
    match profile.work {
        Some(_) => Ok(profile),
        None => Err(table.missing("work", "\"exponential(1)\"")),
    }
}

/// The jobs that the classes' shares leave over are as `[workload]` itself describes them.
fn classes(workload: &Keys, common: Profile, services: &Services) -> Read<Vec<(f64, Profile)>> {
    let (mut classes, mut through) = (Vec::new(), 0.0);
    for table in workload.tables("classes", &[&["share"][..], &PROFILE_KEYS].concat())? {
        through +=
            table.number("share", Bound::Share)?.ok_or_else(|| table.missing("share", "0.1"))?;
        if through > 1.0 + 1e-9 {
            return Err(table.error("share", "the shares add up to more than 1; lower them"));
        }
        classes.push((through, with_work(&table, common.amended(&table, services)?)?));
    }
    if through < 1.0 - 1e-9 {
        classes.push((1.0, with_work(workload, common)?));
    }
    Ok(classes)
}

fn components(workload: &Keys, common: &Profile, services: &Services) -> Read<Vec<Component>> {
    let own = ["name", "count", "after", "follows", "jitter"];
    let (mut components, mut names) = (Vec::<Component>::new(), Vec::<String>::new());
    for table in workload.tables("components", &[&own[..], &PROFILE_KEYS].concat())? {
        let first = components.last().map_or(0, |last| last.tasks.end);
        let tasks = first..first + table.count("count", 1..=MOST_TASKS)?.unwrap_or(1) as usize;
        if components.len() == MOST_COMPONENTS || tasks.end as u64 > MOST_TASKS {
            let limits = format!("{MOST_COMPONENTS} components and {MOST_TASKS} tasks");
            return Err(
                table.error("count", format!("an application has at most {limits}; use fewer"))
            );
        }
        let mut inputs = 0;
        for (key, is_one_to_one) in [("after", false), ("follows", true)] {
            for name in table.list::<String>(key)? {
                let Some(input) = names.iter().position(|known| *known == name) else {
                    let known = names.iter().map(String::as_str);
                    return Err(table.error(key, unknown("earlier component", &name, known)));
                };
                if is_one_to_one && components[input].tasks.len() != tasks.len() {
                    let cause = format!("`{name}` has another number of tasks; use `after`");
                    return Err(table.error(key, cause));
                }
                let component = components.len();
                components[input].consumers.push(Consumer { component, is_one_to_one });
                inputs += 1;
            }
        }
        let name = table.get::<String>("name")?.unwrap_or_default();
        if !name.is_empty() && names.contains(&name) {
            return Err(
                table.error("name", format!("two components are named `{name}`; rename one"))
            );
        }
        names.push(name);
        components.push(Component {
            tasks,
            profile: with_work(&table, common.amended(&table, services)?)?,
            jitter: table.distribution("jitter", Bound::NotNegative)?,
            inputs,
            consumers: Vec::new(),
        });
    }
    Ok(components)
}
