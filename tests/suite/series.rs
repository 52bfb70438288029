//! Reading text and series from files as people save them.

use std::path::Path;

use lagflow::table::{FileError, MAX_FILE_BYTES, Series, nearest, read_text, read_times};

use crate::support::{assert_refused, with_file};

fn read(content: impl AsRef<[u8]>, column: Option<&str>) -> Result<Series, FileError> {
    with_file("series.csv", content, |path| Series::read(path, column))
}

fn times(content: &str) -> Vec<f64> {
    with_file("times.csv", content, read_times).unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_series() {
    let expected = Series { times: vec![0.0, 0.5], values: vec![1.125, -2.0] };
    for text in [
        "time,rate\n0,1.125\n0.5,-2\n",
        "\u{feff}time,rate\r\n0,1.125\r\n0.5,-2",
        "time\trate\r0\t1.125\r0.5\t−2\r",
        "sep=;\nTime;RATE;\n0;1,125;\n;;\n0,5;-2;\n",
        "time,rate\n0,\"1,125\"\n\"0,5\",-2\n",
        "Arrivals, March\n\n time , \"rate\" \n\n 0 , 1.125 \n# a \"pause\n0.5, -2\n",
        "2024 arrivals,,\nSite,north,\ntime,note,rate\n0,\"a;\nb\",1.125\n0.5,,-2\n",
        "# time,rate\n0,1.125\n5e-1,-2\n",
    ] {
        assert_eq!(read(text, Some("rate")).as_ref(), Ok(&expected), "{text:?}");
    }
    let utf16 = "\u{feff}0,1.125\n0.5,-2".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<_>>(), None), Ok(expected));
}

#[test]
fn doubtful_files_are_refused_at_their_line() {
    for (text, line, words) in [
        ("t;x\n0;1,234\n", 2, "`1,234` is ambiguous; write 1234 or 1.2340"),
        ("t;x\n0,5;1.234\n", 2, "`1.234` is ambiguous"),
        ("t,x\n0,1,5\n1,2,5\n", 2, "`5` has no column on line 1"),
        ("t,x\r\r0,1\r\r\r1,\r", 6, "missing"),
        ("t,x\n0,NaN\n", 2, "`NaN` is not a finite number"),
        ("t,x\n0,3 ms\n", 2, "`3 ms` is not a number"),
        ("t,x\noops,1\n1,2\n", 2, "`oops` is not a time"),
        ("t,x\n0,1\n#N/A,2\n", 3, "`#N/A` is not a time"),
        ("t,x\n01/02/2024,1\n", 2, "`01/02/2024` could have the day or the month first"),
        ("2024-13-01T00:00,1\n2024-12-01T00:00,1\n", 1, "is not a time"),
        ("t,x\n2024-01-01T00:00Z,1\n2024-01-02T00:00,1\n", 3, "form of the first"),
        ("t,x\n2,1\n1,1\n", 3, "`1` is earlier"),
        ("t,x\n0,\"1\n1,2\n", 2, "never closed"),
        ("t,x,x\n0,1,2\n", 1, "two columns are named `x`"),
        ("t,x,y\n0,1,2\n", 1, "name one of `x`, `y`"),
        (",time,x\n0,5,2\n", 1, "`time` is not the first column"),
    ] {
        assert_refused(read(text, None), line, words);
    }
}

#[test]
fn an_unknown_column_suggests_the_nearest() {
    assert_refused(read("t,load,rate\n0,1,2\n", Some("rtae")), 1, "did you mean `rate`?");
}

#[test]
fn numbers_stand_and_may_repeat_as_times() {
    assert_eq!(times("5\n10\n10\n"), [5.0, 10.0, 10.0]);
    assert_eq!(times("t,note\n5,text\n7\n"), [5.0, 7.0]);
}

#[test]
fn iso_times_count_seconds_from_the_first() {
    assert_eq!(times("day\n2024-02-28\n2024-03-01 00:00:01.5\n"), [0.0, 172_801.5]);
    assert_eq!(times("2024-03-31T01:30+01:00\n2024-03-31T03:30+02:00\n"), [0.0, 3600.0]);
    assert_eq!(times("clock\n09:59:30\n10:00\n"), [0.0, 30.0]);
}

#[test]
fn errors_show_the_path_and_any_line() {
    let shown = |line| FileError::new(Path::new("a.csv"), line, "cause; remedy").to_string();
    assert_eq!(shown(Some(3)), "a.csv:3: cause; remedy");
    assert_eq!(shown(None), "a.csv: cause; remedy");
}

#[test]
fn absent_empty_and_huge_files_are_refused() {
    assert!(read_text(Path::new("absent.csv")).unwrap_err().message.contains("cannot read"));
    assert!(read("t,x\n", None).unwrap_err().message.contains("no rows"));
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(read_text(huge.path()).unwrap_err().message.contains("100 MB"));
}

#[test]
fn the_nearest_name_is_close_or_absent() {
    assert_eq!(nearest("rate", ["rates", "RATE"]), Some("RATE"));
    assert_eq!(nearest("lamda", ["gamma", "lambda"]), Some("lambda"));
    assert_eq!(nearest("speed", ["delay"]), None);
    assert_eq!(nearest("x", ["y"]), None);
}

#[test]
fn thousands_separators_are_read_where_they_are_clear() {
    for cell in ["1,200,300.25", "1.200.300,25", "1'200'300.25", "1\u{202f}200\u{202f}300,25"] {
        let series = read(format!("t;x\n0;{cell}\n1;-{cell}\n"), None).unwrap();
        assert_eq!(series.values, [1_200_300.25, -1_200_300.25], "{cell}");
    }
    assert_refused(read("t;x\n0;1,20.5\n", None), 2, "not a number");
}

#[test]
fn a_column_of_dates_settles_its_own_convention() {
    for [first, second] in [
        ["02/03/2024 9:00", "13/03/2024 9:00"],
        ["3/2/2024", "3/13/2024"],
        ["02.03.2024", "13.03.2024"],
        ["2024/03/02", "2024/03/13"],
        ["2 Mar 2024 10:00:30", "13 Mar 2024 10:00:30"],
    ] {
        let series = read(format!("t;x\n{first};1\n{second};2\n"), None).unwrap();
        assert_eq!(series.times, [0.0, 11.0 * 86_400.0], "{first}");
    }
    assert_refused(read("t;x\n01/02/2024;1\n01/03/2024;2\n", None), 2, "day or the month first");
}
