//! Parquet, provenance, and files that earlier releases wrote.

use std::fs;

use lagflow::store::Provenance;
use lagflow::{Cell, Table};
use serde_json::{Value, json};

use crate::support::{Outcome, built_in, repository};
use crate::sweeps::{Folder, KINDS, MODEL};

#[test]
fn a_result_says_where_it_came_from() -> Outcome {
    let folder = Folder::new();
    for name in ["x.csv", "x.parquet"] {
        folder.run(&format!("run m.lag --set b=2 --rtol 1e-5 --threads 1 -o {name}"));
        let record: Value =
            serde_json::from_str(&folder.run(&format!("provenance {name}")).stdout)?;
        assert_eq!([&record["version"], &record["model"]], [env!("CARGO_PKG_VERSION"), MODEL]);
        let options =
            json!({"set": ["b=2"], "mode": "fluid", "rtol": 1e-5, "method": "auto", "seed": 1});
        assert_eq!(record["options"], options);
        // As `sha256sum` gives it.
        let sha256 = "d8f7b2b8a8214b872166bf73d52b1b7573f7ee44b42eb5e344a51328e20208b3";
        assert_eq!(record["files"], json!([{"name": "5", "sha256": sha256}]));
    }
    assert_eq!(folder.text("x.csv"), folder.run("run m.lag --set b=2 --rtol 1e-5").stdout);
    folder.write("x.csv", "t,x\n0,1\n");
    folder.assert_refuses("provenance x.csv", &["x.csv", "rows have changed"]);
    Ok(())
}

#[test]
fn parquet_has_the_rows_and_gives_the_figure_that_csv_does() -> Outcome {
    let folder = Folder::new();
    for command in [KINDS[0], KINDS[2], KINDS[3], "run m.lag", "run m.lag --runs 5 --every 0.5"] {
        for format in ["csv", "parquet"] {
            folder.run(&format!("{command} -o x.{format}"));
            assert_eq!(folder.run(&format!("plot x.{format} -o {format}.svg")).status, Some(0));
        }
        assert!(Table::read(&folder.path("x.parquet"))?.to_csv() == folder.read("x.csv"));
        folder.assert_same("parquet.svg", "csv.svg");
    }
    Ok(())
}

#[test]
fn a_table_of_several_row_groups_is_read_back_whole() -> Outcome {
    let folder = Folder::new();
    let table = built_in("queue", "")?.every(3e-4)?.solve()?.table;
    assert!(table.rows().len() * table.names().len() > 1 << 20);
    table.write(&folder.path("x.parquet"))?;
    assert!(Table::read(&folder.path("x.parquet"))? == table);
    Ok(())
}

#[test]
fn parquet_numbers_repeated_names_and_refuses_mixed_columns() -> Outcome {
    let folder = Folder::new();
    let (path, mut table) =
        (folder.path("x.parquet"), Table::new(["y", "y", "y.1"].map(String::from)));
    table.push([1.0.into(), Cell::Empty, Cell::Text("=a".into())]);
    table.write(&path)?;
    let read = Table::read(&path)?;
    assert!(read.names() == ["y", "y.2", "y.1"] && read.rows().eq(table.rows()));
    table.push([Cell::Text("one".into()), Cell::Empty, Cell::Empty]);
    assert!(table.write(&path).unwrap_err().to_string().contains("`y` holds both"));
    assert_eq!(Table::read(&path)?, read);
    Ok(())
}

/// The files in `tests/stored/1` must never be written again.
#[test]
fn files_of_the_first_format_still_open() -> Outcome {
    let folder = Folder::new();
    for entry in fs::read_dir(repository("tests/stored/1"))? {
        let entry = entry?;
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path())?);
    }
    let rows = "a,end,status\n1,2,ok\n2,4,ok\n3,6,ok\n4,8,ok\n";
    assert_eq!(folder.run("merge first.csv second.parquet").stdout, rows);

    let sweep = "sweep double.lag --vary a=1,2,3,4 --measure end=final(x) -o stopped.parquet";
    let name = "stopped.parquet.lagflow-checkpoint";
    let log = folder.text(name);
    folder.write(name, log.replace("\"0.1.0\"", "\"0.0.1\""));
    folder.assert_refuses(sweep, &["made by lagflow 0.0.1"]);
    folder.write(name, log.replace("checkpoint\":1", "checkpoint\":99"));
    folder.assert_refuses(sweep, &["needs a later lagflow"]);
    folder.write(name, log.replace("0.1.0", env!("CARGO_PKG_VERSION")));
    assert_eq!(folder.run(sweep).stderr, "resuming stopped.parquet: 2 of 4 points are done\n");
    assert_eq!(Table::read(&folder.path("stopped.parquet"))?.to_csv(), rows.as_bytes());

    let name = "first.csv.lagflow.json";
    folder.write(name, folder.text(name).replace("provenance\": 1", "provenance\": 99"));
    let refusal = Provenance::read(&folder.path("first.csv")).unwrap_err();
    assert!(refusal.message.contains("needs a later lagflow"), "{refusal}");
    Ok(())
}
