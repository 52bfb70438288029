//! Figures: what each kind of result becomes, and what ends up in the file.

mod figure {
    mod composing;
    mod gallery;
    mod plot;
}

use std::path::Path;

use lagflow::figure::{
    Colouring, Figure, FigureError, Format, Ink, Layer, Panel, Point, Scale, SweepLayout,
    SweepRows, Varied,
};
use lagflow::table::{Cell, Table};
use resvg::tiny_skia::Pixmap;

/// A table from comma-separated names and rows.
fn table(names: &str, rows: impl IntoIterator<Item = impl AsRef<str>>) -> Table {
    let cell = |text: &str| match text.parse() {
        Ok(number) => Cell::Number(number),
        Err(_) if text.is_empty() => Cell::Empty,
        Err(_) => Cell::Text(text.into()),
    };
    let mut table = Table::new(names.split(',').map(str::to_owned).collect::<Vec<_>>());
    for row in rows {
        table.push(row.as_ref().split(',').map(cell));
    }
    table
}

/// The figure of a run in which `x` takes these values at the times 0, 1, 2, …
fn run(values: impl IntoIterator<Item = f64>) -> Figure {
    let mut table = table("t,x", [""; 0]);
    for (time, value) in values.into_iter().enumerate() {
        table.push([time as f64, value].map(Cell::Number));
    }
    Figure::of_run(&table).unwrap()
}

fn grid(parameters: usize, rows: SweepRows) -> SweepLayout {
    SweepLayout { varied: vec![Varied { log: false }; parameters], scattered: false, rows }
}

fn sweep(names: &str, rows: &[impl AsRef<str>], layout: &SweepLayout) -> Figure {
    Figure::of_sweep(&table(names, rows), layout).unwrap()
}

fn svg(figure: &Figure) -> String {
    String::from_utf8(figure.render(Format::Svg).unwrap()).unwrap()
}

/// The figure's texts, without their styles.
fn texts(figure: &Figure) -> Vec<String> {
    let letters = |line: &str| line.split(['<', '>']).step_by(2).collect();
    svg(figure).lines().filter(|line| line.starts_with("<text")).map(letters).collect()
}

#[track_caller]
fn assert_shows(figure: &Figure, expected: &[&str]) {
    let texts = texts(figure);
    assert!(expected.iter().all(|text| texts.contains(&text.to_string())), "{texts:?}");
}

fn legend(panel: &Panel) -> Vec<String> {
    panel.legend.iter().map(|entry| entry.label.to_string()).collect()
}

/// The width and height of a panel's frame, in points.
fn frame(figure: &Figure) -> (f64, f64) {
    let svg = svg(figure);
    let values: Vec<_> = svg.lines().nth(1).unwrap().split('"').collect();
    (values[7].parse().unwrap(), values[9].parse().unwrap())
}

/// The pieces of the first series' line.
fn drawn_line(figure: &Figure) -> Vec<Vec<Point>> {
    drawn_path(figure, "#0072b2")
}

/// The pieces of the first path with this style, in points from the top left corner of the frame.
fn drawn_path(figure: &Figure, style: &str) -> Vec<Vec<Point>> {
    let svg = svg(figure);
    let element = svg.lines().find(|line| line.contains(style)).unwrap();
    let point = |pair: &str| {
        let (x, y) = pair.trim_end_matches('Z').split_once(',').unwrap();
        Point { x: x.parse().unwrap(), y: y.parse().unwrap() }
    };
    let pieces = element.split('"').nth(1).unwrap().split('M').skip(1);
    pieces.map(|piece| piece.split(' ').map(point).collect()).collect()
}

fn png(figure: &Figure) -> Pixmap {
    Pixmap::decode_png(&figure.render(Format::Png).unwrap()).unwrap()
}

#[test]
fn the_extension_names_the_format() {
    assert_eq!(Format::of(Path::new("a.svg")), Ok(Format::Svg));
    assert_eq!(Format::of(Path::new("a.b/c.PNG")), Ok(Format::Png));
    assert_eq!(Format::of(Path::new("a.Pdf")), Ok(Format::Pdf));
    for name in ["a.jpg", "svg", ""] {
        let message = Format::of(Path::new(name)).unwrap_err().to_string();
        assert!(message.contains(".svg, .png or .pdf"), "{message}");
    }
}

#[test]
fn every_format_is_the_same_each_time() {
    let results = table("t,tau,q[1]", ["0,1,2", "1,3,1"]);
    let starts: [&[u8]; 3] = [b"<svg", b"\x89PNG", b"%PDF"];
    for (format, start) in [Format::Svg, Format::Png, Format::Pdf].into_iter().zip(starts) {
        let render = || Figure::of_run(&results).unwrap().render(format).unwrap();
        assert!(render().starts_with(start));
        assert!(render() == render(), "{format:?} changed");
    }
}

#[test]
fn a_pdf_is_vectors_with_its_font() {
    let pdf = run([1.0, 2.0]).render(Format::Pdf).unwrap();
    let pdf = String::from_utf8_lossy(&pdf);
    assert!(pdf.contains("DejaVuSans-Oblique") && !pdf.contains("/Subtype/Image"));
}

#[test]
fn names_are_set_as_in_a_paper_and_other_text_is_left_alone() {
    let names = "t,tau,P[2][1],x_max,mean_wait,a<b & $c_1$,bell\u{7}";
    let figure = Figure::of_run(&table(names, ["0,1,2,3,4,5,6"])).unwrap();
    assert_shows(&figure, &["τ", "P2,1", "xmax", "mean_wait", "a&lt;b &amp; $c_1$"]);
    assert!(svg(&figure).contains(r#"oblique">P</tspan><tspan font-size="5.04" dy="1.4">2<"#));
    figure.render(Format::Pdf).unwrap();
}

#[test]
fn ticks_suit_flat_tiny_narrow_and_huge_ranges() {
    assert_shows(&run([0.0, 0.0]), &["−1", "0", "1"]);
    assert_shows(&run([0.3, 0.1 + 0.2]), &["0.28", "0.30", "0.32"]);
    assert_shows(&run([0.0, 4e-200]), &["0", "10−200", "4×10−200"]);
    assert_shows(&run([1.0, 1.000004]), &["1.000001", "1.000004"]);
    assert_shows(&run([f64::MIN, f64::MAX]), &["−10308", "0", "10308"]);
    assert_shows(&run([f64::NAN, f64::INFINITY]), &["no finite values"]);
}

#[test]
fn lines_break_at_gaps_and_stop_at_the_frame() {
    assert_eq!(drawn_line(&run([0.0, 1.0, f64::NAN, 1.0, 2.0])).len(), 2);

    let mut figure = run([0.0, 2.0, 0.0]);
    figure.panels[0].y.limits = Some((0.0, 1.0));
    let (width, height) = frame(&figure);
    let shares = drawn_line(&figure).concat().into_iter().map(|at| [at.x / width, at.y / height]);
    let hundredths: Vec<_> = shares.map(|at| at.map(|share| (100.0 * share).round())).collect();
    assert_eq!(hundredths, [[0.0, 100.0], [25.0, 0.0], [75.0, 0.0], [100.0, 100.0]]);
}

#[test]
fn a_million_points_shrink_but_keep_their_spike() {
    let values = (0..1_000_000).map(|row| if row == 654_321 { 50.0 } else { f64::from(row).sin() });
    let line = drawn_line(&run(values)).concat();
    assert!(line.len() < 3700);
    assert_eq!(line.iter().filter(|point| point.y < 10.0).count(), 1);
}

#[test]
fn large_families_get_lettered_panels_of_their_own() {
    let family = |name, size| (1..=size).map(move |index| format!(",{name}[{index}]"));
    let names: String = family("q", 20).chain(family("x", 5000)).collect();
    let rows = ["0", "1"].map(|time| time.to_owned() + &",1".repeat(5021));
    let figure = Figure::of_run(&table(&format!("t,y{names}"), rows)).unwrap();
    let [lone, shaded, map] = &figure.panels[..] else { panic!("expected three panels") };
    assert_eq!(lone.y.label.to_string(), "y");
    assert!(matches!(shaded.layers.last(), Some(Layer::Line(_, Ink::Value(20.0)))));
    assert!(matches!(&map.layers[..], [Layer::HeatMap(samples)] if samples.len() == 10_000));
    assert_shows(&figure, &["a", "b", "c"]);
}

#[test]
fn an_ensemble_has_a_band_behind_each_mean() {
    let rows = ["0,x,2,1,1,9,3", "0,y,5,1,4,9,6", "1,x,3,1,2,9,4", "1,y,6,1,5,9,7"];
    let figure = Figure::of_ensemble(&table("t,variable,mean,sd,q05,q50,q95", rows)).unwrap();
    let panel = &figure.panels[0];
    let [Layer::Band(..), Layer::Band(band, _), Layer::Line(..), Layer::Line(mean, _)] =
        &panel.layers[..]
    else {
        panic!("{panel:?}")
    };
    assert_eq!((band[1].low, mean[1].y, band[1].high), (5.0, 6.0, 7.0));
    assert_eq!(legend(panel), ["x", "y", "5–95% of runs"]);
}

#[test]
fn a_curve_is_sorted_and_shows_confidence_and_failures() {
    let rows = ["7,100,,,,diverged", "7,0.1,2,0.5,1,ok", "7,10,4,0.5,,ok", "7,1,3,0.5,1,ok"];
    let mut layout = grid(2, SweepRows::Measures);
    layout.varied[1].log = true;
    let figure = sweep("m,tau,low,low_ci,peak,status", &rows, &layout);
    let [low, peak] = &figure.panels[..] else { panic!("expected two panels") };
    let [Layer::ErrorBars(bars, _), Layer::Line(line, _), _, Layer::Failures(crosses)] =
        &low.layers[..]
    else {
        panic!("{low:?}")
    };
    assert_eq!(line.iter().map(|point| point.x).collect::<Vec<_>>(), [0.1, 1.0, 10.0, 100.0]);
    assert_eq!((bars[0].low, bars[0].high, crosses[0].x), (1.5, 2.5, 100.0));
    assert_eq!(legend(low), ["95% confidence", "1 failed"]);
    assert_eq!(legend(peak), ["1 failed"]);
    assert_shows(&figure, &["τ", "10−1", "100", "101", "102"]);
}

#[test]
fn a_map_tells_tiny_values_of_either_sign_from_empty_and_failed_cells() {
    let cells = ["5,ok", "1e-6,ok", "-1e-6,ok", "-1e15,ok", ",ok", ",diverged"];
    let rows =
        cells.iter().zip(0..).flat_map(|(cell, x)| [0, 1].map(|y| format!("{x},{y},{cell}")));
    let figure = sweep("a,b,low,status", &Vec::from_iter(rows), &grid(2, SweepRows::Measures));
    assert_eq!(legend(&figure.panels[0]), ["2 failed", "no value"]);

    let image = png(&figure);
    let colour = |x: u32| {
        let pixel = image.pixel(x, image.height() / 3).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()].map(i32::from)
    };
    let left = (0..).find(|x| colour(*x)[2] > colour(*x)[0] + 30).unwrap();
    let cell_width = (frame(&figure).0 * 300.0 / 72.0 / 6.0) as u32;
    let [large, tiny, below, huge, empty, failed] =
        [0, 1, 2, 3, 4, 5].map(|cell| colour(left + cell_width / 2 + cell * cell_width));
    assert!([large, tiny].iter().all(|[red, _, blue]| *blue > red + 30));
    assert!([below, huge].iter().all(|[red, _, blue]| *red > blue + 30));
    assert_eq!(empty, [255; 3]);
    assert!(failed == [failed[0]; 3] && failed[0] < 200);
}

#[test]
fn text_and_short_lists_label_their_cells() {
    let rows = ["random,100,1,ok", "random,2,2,ok", "least,100,3,ok", "least,2,4,ok"];
    let figure = sweep("policy,m,wait,status", &rows, &grid(2, SweepRows::Measures));
    let Layer::HeatMap(samples) = &figure.panels[0].layers[0] else { panic!("no map") };
    assert_eq!(samples[0].at, Point { x: 0.0, y: 1.0 });
    assert_shows(&figure, &["random", "least", "2", "100"]);
}

#[test]
fn scattered_points_are_dots() {
    let layout = SweepLayout { scattered: true, ..grid(2, SweepRows::Measures) };
    let panel = &sweep("a,b,low,status", &["1,2,3,ok", "2,1,-3,ok"], &layout).panels[0];
    assert!(matches!(panel.layers[..], [Layer::ColouredDots(_)]));
    assert!(matches!(panel.colouring, Some(Colouring::Diverging { .. })));
    assert_eq!(panel.x.scale, Scale::Linear);
}

#[test]
fn timed_rows_become_lines_curves_or_bifurcations() {
    let panel = |points: u32, times: u32, kind| {
        let rows = (0..points).flat_map(|tau| (0..times).map(move |t| format!("{tau},{t},1,ok")));
        sweep("tau,t,y,status", &Vec::from_iter(rows), &grid(1, kind)).panels.remove(0)
    };
    assert_eq!(legend(&panel(2, 3, SweepRows::Times)), ["τ = 0", "τ = 1"]);
    let many = panel(20, 3, SweepRows::Times);
    assert!(many.layers.len() == 20 && many.colouring.is_some());
    assert_eq!(panel(20, 1, SweepRows::Times).x.label.to_string(), "τ");
    let events = panel(20, 3, SweepRows::Events);
    assert!(matches!(&events.layers[..], [Layer::Dots(dots, _)] if dots.len() == 60));
}

#[test]
fn what_cannot_be_drawn_is_refused_with_a_remedy() {
    let measures = grid(3, SweepRows::Measures);
    assert_eq!(measures.check(&[5, 1, 5]), Ok(()));
    assert!(measures.check(&[5, 2, 5]).unwrap_err().to_string().contains("--set"));
    assert!(grid(2, SweepRows::Events).check(&[2, 2]).is_err());
    assert_eq!(grid(0, SweepRows::Times).check(&[]), Err(FigureError::NothingVaried));

    assert_eq!(Figure::of_run(&table("t,x", [""; 0])), Err(FigureError::NoRows));
    assert_eq!(Figure::of_run(&table("t", ["0"])), Err(FigureError::NoValues));
    let short = table("a,status", ["1,ok"]);
    assert_eq!(Figure::of_ensemble(&short), Err(FigureError::MissingColumn("t")));
    assert_eq!(Figure::of_sweep(&short, &measures), Err(FigureError::NoValues));
    let wide = table(&format!("a{},status", ",x".repeat(30)), ["1,".repeat(31) + "ok"]);
    let refusal = Figure::of_sweep(&wide, &grid(1, SweepRows::Measures)).unwrap_err();
    assert!(refusal.to_string().contains("--show"));
}

#[test]
fn awkward_numbers_anywhere_still_give_a_picture() {
    let sizes = [0.0, 5e-324, 1e-305, 1e-289, 1.0, 1.0 + 1e-9, 1e19, 1.7e308, f64::MAX];
    let awkward = sizes.iter().flat_map(|size| [*size, -size]).chain([f64::INFINITY, f64::NAN]);
    for (a, b) in awkward.clone().flat_map(|a| awkward.clone().map(move |b| (a, b))) {
        let mut figures = vec![run([a, b])];
        for (log, parameters) in [(false, 1), (true, 1), (false, 2)] {
            let varied = vec![Varied { log }; parameters];
            // Heat maps are slow to paint, so most pairs go through the same scales as dots.
            let scattered = parameters == 2 && a != -b;
            let layout = SweepLayout { varied, scattered, rows: SweepRows::Measures };
            let rows = [a, b].map(|value| format!("{value:e},{value:e},{value:e},ok"));
            figures.push(sweep("a,b,b_ci,status", &rows, &layout));
        }
        for svg in figures.iter().map(svg) {
            let mut shapes =
                svg.lines().filter(|line| line.contains("<path") || line.contains("<g"));
            assert!(
                !shapes.any(|line| line.contains("NaN") || line.contains("inf")),
                "{a:e} {b:e}"
            );
        }
    }
}
