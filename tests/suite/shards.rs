//! Shards merge into the bytes of the whole sweep, or are refused by name.

use crate::sweeps::{Folder, KINDS};

#[test]
fn every_kind_of_sweep_merges_into_the_whole() {
    let scenario = "sweep cluster --set workload.jobs=200 --vary policy.name=shortest-queue,random \
        --vary load=0.3:0.9:4 --runs 2";
    for (sweep, status) in KINDS.map(|sweep| (sweep, 3)).into_iter().chain([(scenario, 0)]) {
        let folder = Folder::new();
        for (number, name) in [(1, "1.csv"), (2, "2.parquet"), (3, "3.csv")] {
            let done = folder.run(&format!("{sweep} --shard {number}/3 -o {name}"));
            assert!(matches!(done.status, Some(0 | 3)), "{done:?}");
        }
        let merge = "merge 3.csv 3.csv.lagflow.json 1.csv 2.parquet";
        for format in ["csv", "parquet"] {
            let whole = folder.run(&format!("{sweep} -o whole.{format} --plot whole.svg"));
            let merged = folder.run(&format!("{merge} -o merged.{format} --plot merged.svg"));
            assert_eq!((merged.status, merged.stderr), (Some(status), whole.stderr), "{sweep}");
            folder.assert_same(&format!("merged.{format}"), &format!("whole.{format}"));
            folder.assert_same("merged.svg", "whole.svg");
        }
        assert_eq!(folder.run(merge).stdout, folder.run(sweep).stdout);
        assert_eq!(folder.run(merge).stdout, folder.text("whole.csv"));
        assert_eq!(folder.leftovers(), [""; 0]);
    }
}

#[test]
fn a_shard_may_have_no_points() {
    let (folder, sweep) = (Folder::new(), "sweep m.lag --vary b=1,2 --runs 3");
    for number in 1..=4 {
        let done = folder.run(&format!("{sweep} --shard {number}/4 -o {number}.pq"));
        assert_eq!(done.status, Some(0), "{done:?}");
    }
    assert_eq!(folder.run("merge 1.pq 2.pq 3.pq 4.pq").stdout, folder.run(sweep).stdout);
}

#[test]
fn shards_that_do_not_make_one_sweep_are_named() {
    let folder = Folder::new();
    let make = |options: &str, name: &str| {
        let done = folder.run(&format!("sweep m.lag --vary b=1:2:10 {options} -o {name}.csv"));
        assert_eq!(done.status, Some(0), "{done:?}");
    };
    (1..=5).for_each(|number| make(&format!("--shard {number}/5"), &number.to_string()));
    make("--shard 2/5", "again");
    make("--shard 1/5 --seed 2", "seed");
    make("--shard 1/4", "quarter");
    make("", "whole");
    make("--shard 1/5", "edited");
    folder.write("edited.csv", folder.text("edited.csv").replace("ok", "OK"));
    folder.write("bare.csv", folder.read("1.csv"));
    folder.write("cut.parquet", "PAR1");
    folder.write("5", "t,u\n0,1\n2,4\n");
    make("--shard 1/5", "data");

    folder.write("x.csv", "old");
    let refuses = |names: &str, words: &[&str]| {
        folder.assert_refuses(&format!("merge {names} -o x.csv"), words);
        assert_eq!(folder.text("x.csv"), "old");
    };
    refuses("2.csv", &["shards 1, 3-5 of 5 are missing"]);
    refuses("1.csv 2.csv again.csv 3.csv 4.csv 5.csv", &["2/5 is repeated: 2.csv and again.csv"]);
    for (name, cause) in [
        ("seed.csv", "--seed=2"),
        ("quarter.csv", "one of 4 shards"),
        ("data.csv", "the data in 5 differ"),
        ("whole.csv", "not a shard"),
        ("edited.csv", "rows have changed"),
        ("bare.csv", "provenance is missing"),
        ("cut.parquet", "cannot read it as Parquet"),
        ("absent.csv", "cannot read the file"),
    ] {
        let words = [&format!("error: {name}"), cause, "shard 1/5 is missing"];
        refuses(&format!("{name} 2.csv 3.csv 4.csv 5.csv"), &words);
    }
    folder.assert_refuses("merge 1.csv 2.csv 3.csv 4.csv 5.csv -o 1.csv", &["1.csv is read"]);
    for shard in ["0/2", "3/2", "2", "1/0", "a/b", "1/99999999999"] {
        folder.assert_refuses(
            &format!("sweep m.lag --vary b=1,2 -o x.csv --shard {shard}"),
            &["I/N"],
        );
    }
}
