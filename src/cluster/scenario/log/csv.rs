//! A log with a job in each row, and named columns.

use super::{Log, known};
use crate::cluster::scenario::Read;
use crate::table::{Dialect, Row, Sheet, is_number, times_in};

/// The names that each column may have, without case, spaces or a unit in brackets.
const COLUMNS: [&[&str]; 9] = [
    &["arrival", "arrivaltime", "submit", "submittime", "submitted", "time", "t", "timestamp"],
    &["work", "runtime", "duration", "service", "servicetime"],
    &["cores", "processors", "procs", "cpus"],
    &["deadline"],
    &["memory"],
    &["size"],
    &["needs", "requires"],
    &["origin"],
    &["job", "id", "jobid", "name", ""],
];

fn meaning(name: &str) -> Option<usize> {
    let bare = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    let bare: String = bare.chars().filter(|letter| letter.is_alphanumeric()).collect();
    COLUMNS.iter().position(|names| names.contains(&bare.as_str()))
}

pub fn read(text: &str, log: &mut Log) -> Read<()> {
    let (path, services) = (log.path.clone(), log.services.clone());
    let names_times = |row: &Row| row.cells.iter().any(|cell| matches!(meaning(cell), Some(0 | 1)));
    let sheet = Sheet::parse(&path, text, Dialect::Csv, |rows| {
        let above = rows.iter().take_while(|row| !row.cells.iter().any(|cell| is_number(cell)));
        above.enumerate().filter(|(_, row)| names_times(row)).map(|(at, _)| at).last()
    })?;
    let mut columns = [None; COLUMNS.len()];
    for (column, name) in sheet.names().iter().enumerate() {
        match meaning(name).map(|meaning| (meaning, columns[meaning].replace(column))) {
            None => log.unused_columns.push(name.clone()),
            Some((..8, Some(other))) => {
                let cause = format!("`{}` and `{name}` mean the same", sheet.names()[other]);
                return Err(sheet.error(sheet.top(), cause + "; rename the one that is not meant"));
            }
            Some(_) => {}
        }
    }
    let [Some(arrival), work @ Some(_), cores, deadline, memory, size, needs, origin, _] = columns
    else {
        let lacking = COLUMNS[usize::from(columns[0].is_some())][0];
        let remedy = "give the log a header such as `arrival,work,cores`";
        return Err(sheet.error(sheet.top(), format!("no column is named `{lacking}`; {remedy}")));
    };
    sheet.check_width(sheet.names().len())?;
    log.columns
        .extend((2..8).filter(|&meaning| columns[meaning].is_some()).map(|it| COLUMNS[it][0]));
    let is_dated = |&column: &usize| sheet.decimal_mark.parse(sheet.rows[0].cell(column)).is_err();
    let dated =
        |column: Option<usize>| column.filter(is_dated).map(|it| times_in(&sheet, it, arrival));
    let dates = dated(Some(arrival)).transpose()?;
    let due_dates = dated(deadline.filter(|_| dates.is_some())).transpose()?;
    let earliest = dates.iter().flatten().copied().fold(0.0, f64::min);
    for (index, row) in sheet.rows.iter().enumerate() {
        let number = |column: Option<usize>| {
            let Some(column) = column else { return Ok(None) };
            let value = sheet.decimal_mark.parse(row.cell(column)).and_then(known);
            value.map_err(|why| sheet.error(row, format!("in `{}`, {why}", sheet.names()[column])))
        };
        let time = |column, dates: &Option<Vec<f64>>| {
            dates.as_ref().map_or_else(|| number(column), |dates| Ok(Some(dates[index] - earliest)))
        };
        let width = if cores.is_some() { number(cores)? } else { Some(1.0) };
        let node = number(origin)?;
        if node.is_some_and(|node| node < 1.0 || node.fract() != 0.0) {
            return Err(sheet.error(row, "`origin` is not a node; nodes are numbered 1, 2, …"));
        }
        log.last_origin = log.last_origin.max((node.unwrap_or(0.0) as usize, row.line));
        let Some(task) = log.add(row.line, [time(Some(arrival), &dates)?, number(work)?, width])?
        else {
            continue;
        };
        task.deadline = time(deadline, &due_dates)?.unwrap_or(f64::INFINITY);
        if task.deadline < task.arrival {
            let remedy = "write the time at which it is due, and not the time allowed";
            return Err(sheet.error(row, format!("this job is due before it arrives; {remedy}")));
        }
        task.memory = number(memory)?.unwrap_or(0.0);
        task.size = number(size)?.unwrap_or(0.0);
        task.origin = node.map(|node| node as u32 - 1);
        let names = needs.map_or("", |column| row.cell(column)).split([' ', ',', ';', '+', '|']);
        task.needs = services.bits(names.filter(|name| !matches!(*name, "" | "-")));
    }
    Ok(())
}
