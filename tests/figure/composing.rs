//! Sizes, lettering, and panels built from chosen columns.

use lagflow::figure::{Curves, Figure, Format, Label, Layer, Panel, Plane, Point, Side, Size};
use lagflow::table::Table;
use resvg::{tiny_skia, usvg};

use crate::{assert_shows, drawn_path, frame, legend, png, run, svg, table, texts};

/// A function at 21 by 21 places in the square from −1 to 1.
fn square(value: impl Fn(f64, f64) -> f64) -> Table {
    let places = (0..441).map(|at| [at / 21, at % 21].map(|step| f64::from(step - 10) / 10.0));
    table("a,b,v,status", places.map(|[x, y]| format!("{x},{y},{},ok", value(x, y))))
}

fn composed(add: impl FnOnce(&mut Panel)) -> Figure {
    let mut panel = Panel::default();
    add(&mut panel);
    Figure::new(vec![panel]).unwrap()
}

/// The pieces of a path, in the units of [`square`].
fn in_square(figure: &Figure, style: &str) -> Vec<Vec<(f64, f64)>> {
    let (width, height) = frame(figure);
    let place = |at: &Point| (2.0 * at.x / width - 1.0, 1.0 - 2.0 * at.y / height);
    drawn_path(figure, style).iter().map(|piece| piece.iter().map(place).collect()).collect()
}

#[test]
fn a_figure_has_the_size_that_was_asked_for() {
    let sized = |size: &str| Figure { size: Some(size.parse().unwrap()), ..run([1.0, 2.0]) };
    assert_eq!(["single", "Double"].map(|size| png(&sized(size)).width()), [1051, 2161]);
    let exact = sized("127x50.8mm");
    assert_eq!((png(&exact).width(), png(&exact).height()), (1500, 600));
    assert!(svg(&exact).contains(r#"width="360pt" height="144pt""#));
    assert!(sized("20x20").render(Format::Svg).unwrap_err().to_string().contains("larger"));
    assert!(["", "3in", "nan", "1e9", "80x"].iter().all(|size| size.parse::<Size>().is_err()));
}

#[test]
fn an_svg_looks_like_the_png_without_any_font() {
    let figure = Figure::of_run(&table("t,tau,Wave,q[1]", ["0,1,2,0", "1,3,1,2"])).unwrap();
    let tree = usvg::Tree::from_str(&svg(&figure), &usvg::Options::default()).unwrap();
    let expected = png(&figure);
    let mut image = tiny_skia::Pixmap::new(expected.width(), expected.height()).unwrap();
    image.fill(tiny_skia::Color::WHITE);
    let zoom = 300.0 / 96.0;
    resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut image.as_mut());
    let differing = image.data().iter().zip(expected.data()).filter(|(a, b)| a.abs_diff(**b) > 128);
    assert!(differing.count() < 100);
}

#[test]
fn only_braces_mark_up_a_label() {
    let label = Label::marked("{tau} < $5 & {q[1]} s{^-1} {open");
    assert_eq!(label.to_string(), "τ < $5 & q1 s−1 {open");
}

#[test]
fn contours_follow_their_level_and_make_way_for_a_label() {
    let plane = Plane::new(&square(f64::hypot), None, None, "v").unwrap();
    let figure = composed(|panel| panel.add_contours(&plane, &[0.75, 9.0], None).unwrap());
    let circle = in_square(&figure, r#"stroke-width="0.8""#).concat();
    assert!(circle.iter().all(|(x, y)| (x.hypot(*y) - 0.75).abs() < 0.01));
    assert_shows(&figure, &["0.75"]);
    assert!(!texts(&figure).contains(&"9".to_owned()));
}

#[test]
fn a_sign_change_is_no_staircase_where_values_level_off() {
    let figure = Figure::of_table(&square(|x, y| (0.37 * x + 0.013 - y).min(1e-9)), &[]).unwrap();
    assert_eq!(legend(&figure.panels[0]), ["sign change"]);
    let [line] = &in_square(&figure, r#"stroke-width="0.8""#)[..] else { panic!("not one line") };
    assert!(line.iter().all(|(x, y)| (0.37 * x + 0.013 - y).abs() < 0.002));
}

#[test]
fn a_region_reaches_the_frame_and_keeps_its_hole() {
    let plane = Plane::new(&square(f64::hypot), None, None, "v").unwrap();
    let figure = composed(|p| p.add_region(&plane, Side::Above, 0.55, Label::text("far")).unwrap());
    let sweep = |[a, b]: &[(f64, f64); 2]| (a.0 * b.1 - a.1 * b.0) / 2.0;
    let closed_area = |outline: &Vec<_>| {
        [&outline[..], &outline[..1]].concat().array_windows().map(sweep).sum::<f64>()
    };
    let area: f64 = in_square(&figure, "#e3f0f9").iter().map(closed_area).sum();
    assert!((area.abs() - (4.0 - std::f64::consts::PI * 0.55 * 0.55)).abs() < 0.02, "{area}");
}

#[test]
fn a_delay_portrait_interpolates_the_past() {
    let curves = Curves { delay: Some(1.5), ..Curves::default() };
    let course = table("t,x", ["0,0", "1,10", "2,30", "3,5"]);
    let figure = composed(|panel| panel.add_curves(&course, &curves).unwrap());
    let [Layer::Line(line, _)] = &figure.panels[0].layers[..] else { panic!("no line") };
    assert_eq!(line, &[Point { x: 5.0, y: 30.0 }, Point { x: 20.0, y: 5.0 }]);
    assert_shows(&figure, &["x(t − 1.5)"]);
}

#[test]
fn roots_come_with_their_conjugates() {
    let figure = Figure::of_table(&table("re,im", ["0.1,2", "-1,5"]), &[]).unwrap();
    let Some(Layer::Dots(unstable, _)) = figure.panels[0].layers.last() else { panic!("no dots") };
    assert_eq!(unstable, &[2.0, -2.0].map(|y| Point { x: 0.1, y }));
}
