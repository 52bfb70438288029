//! `lagflow figures`, and the figures that are committed.

use std::fs;
use std::path::Path;

use lagflow::figure::Format;
use lagflow::gallery::Spec;
use lagflow::table::{Cell, Table};
use resvg::tiny_skia::Pixmap;

use super::plot::lagflow;

/// Whether two tables agree, to within what a picture could show.
fn agree(old: &Table, new: &Table) -> bool {
    let largest =
        |name: &String| new.numbers(name).unwrap().iter().fold(0.0, |a, b| b.abs().max(a));
    let sizes: Vec<f64> = new.names().iter().map(largest).collect();
    // A failure's status ends with a time, whose last digits may differ.
    let cause = |text: &str| text.split(" = ").next().map(str::to_owned);
    let alike = |((old, new), size): ((&Cell, &Cell), &f64)| match (old, new) {
        (Cell::Number(old), Cell::Number(new)) => {
            (old - new).abs() <= 1e-4 * size + 1e-3 * new.abs()
        }
        (Cell::Text(old), Cell::Text(new)) => cause(old) == cause(new),
        _ => old == new,
    };
    (old.names(), old.rows().len()) == (new.names(), new.rows().len())
        && old.rows().flatten().zip(new.rows().flatten()).zip(sizes.iter().cycle()).all(alike)
}

/// Whether two images agree, but for how processors round when they blend pixels.
fn look_alike(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|bytes| Pixmap::decode_png(bytes).unwrap().take());
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.abs_diff(new) <= 4)
}

/// Fresh data must be near the committed data, and the images are drawn from the committed data.
/// So a last digit that differs between processors never reaches a picture.
#[test]
fn no_committed_figure_is_stale() {
    let listed = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = listed("figures").chain(listed("figures/data")).filter(|path| path.is_file());
    let (specs, mut orphans): (Vec<_>, Vec<_>) =
        files.partition(|path| path.extension().is_some_and(|ending| ending == "toml"));
    for path in &specs {
        let stale = |file: &Path| format!("{} is stale; run `lagflow figures`", file.display());
        let spec = Spec::read(path).unwrap();
        let mut data = spec.solve().unwrap();
        for each in &mut data {
            let Some(file) = &each.path else { continue };
            let committed = Table::read(file).unwrap();
            assert!(agree(&committed, &each.table), "{}", stale(file));
            each.table = committed;
            orphans.retain(|other| other != file);
        }
        for file in spec.images() {
            let format = Format::of(file).unwrap();
            let new = spec.figure(&data).unwrap().render(format).unwrap();
            let old = fs::read(file).unwrap();
            assert!(
                old == new || format == Format::Png && look_alike(&old, &new),
                "{}",
                stale(file)
            );
            orphans.retain(|other| other != file);
        }
    }
    assert!(!specs.is_empty() && orphans.is_empty(), "no spec makes {orphans:?}");
}

#[test]
fn the_manuals_spec_gives_images_and_the_data_behind_them() {
    let manual = include_str!("../../docs/specs.md");
    let spec = manual.split("```").find_map(|block| block.strip_prefix("toml\n")).unwrap();
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("figures");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("dip.toml"), spec).unwrap();
    fs::write(folder.join("measured.csv"), "t,y\n2,55\n5,-15\n").unwrap();
    let (status, messages) = lagflow(home.path(), "figures");
    assert!(status == 0 && folder.join("dip.pdf").exists(), "{messages}");
    let y = Table::read(&folder.join("data/dip.long.csv")).unwrap().numbers("y").unwrap();
    assert!((y.into_iter().fold(0.0, f64::min) + 27.585).abs() < 0.01);
}

#[test]
fn a_mistake_in_a_spec_is_reported_at_its_line() {
    let sound = "format = 1\n[data.a]\nmodel = 'queue'\nuntil = 5\nset = 'tau=2'\n\
                 [[panel]]\nx.log = false\n[[panel.layer]]\nkind = 'line'\ny = 'total'\n";
    let folder = tempfile::tempdir().unwrap();
    for (right, wrong, expected) in [
        ("format = 1", "format = 2", ":1: this lagflow reads"),
        ("data.a", "data.'../a'", ":2: name the data"),
        ("until", "untill", ":4: unknown key `untill`; did you mean `until`?"),
        ("= 5", "= '5'", ":4: `until` must be a finite number"),
        ("until = 5", "like = 'a'", ":4: unknown earlier study `a`"),
        ("= 5", "= ", ":4: "),
        ("tau=", "tua=", ":5: "),
        ("log = false", "limits = [2, 1]", ":7: `limits` must be"),
        ("'line'", "'lines'", ":9: unknown kind `lines`; did you mean `line`?"),
        ("'total'", "'totl'", ":10: there is no column `totl`; did you mean `total`?"),
    ] {
        fs::write(folder.path().join("a.toml"), sound.replace(right, wrong)).unwrap();
        let (status, messages) = lagflow(folder.path(), "figures a.toml");
        assert!(status == 2 && messages.contains(&format!("a.toml{expected}")), "{messages}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "nothing is written");
}
