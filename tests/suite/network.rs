//! Generating networks, reading them, and joining attributes to them.

use lagflow::network::{Network, NetworkError};
use lagflow::table::FileError;

use crate::support::{assert_refused, topology_zoo, with_file};

fn read(name: &str, content: &str) -> Result<Network, FileError> {
    with_file(name, content, Network::read)
}

fn join(network: &mut Network, content: &str) -> Result<(), FileError> {
    with_file("attributes.csv", content, |path| network.join(path))
}

fn rows(network: &Network) -> Vec<&[u32]> {
    (0..network.node_count()).map(|node| network.neighbours(node)).collect()
}

/// Values as text, so that NaN equals NaN.
fn shown(values: Result<Vec<f64>, NetworkError>) -> String {
    format!("{:?}", values.unwrap())
}

#[test]
fn fixed_shapes_have_their_links() {
    assert_eq!(rows(&Network::ring(1).unwrap()), [[0_u32; 0]]);
    assert_eq!(rows(&Network::ring(2).unwrap()), [[1], [0]]);
    assert_eq!(rows(&Network::ring(4).unwrap()), [[1, 3], [0, 2], [1, 3], [0, 2]]);
    assert_eq!(rows(&Network::complete(3).unwrap()), [[1, 2], [0, 2], [0, 1]]);
    let star = Network::star(3).unwrap();
    assert_eq!((star.offsets(), star.targets()), (&[0, 2, 3, 4][..], &[1, 2, 0, 0][..]));
    assert_eq!([star.link(2, 0), star.link(1, 2), star.link(9, 0)], [Some(3), None, None]);
}

#[test]
fn a_torus_links_the_nodes_one_step_apart() {
    let steps = |a: usize, b: usize, side: usize| a.abs_diff(b).min(side - a.abs_diff(b));
    for (height, width) in (1..=5).flat_map(|height| (1..=5).map(move |width| (height, width))) {
        let torus = Network::torus(height, width).unwrap();
        for a in 0..height * width {
            let distance =
                |b| steps(a / width, b / width, height) + steps(a % width, b % width, width);
            let near = (0..height * width).filter(|&b| distance(b) == 1).map(|b| b as u32);
            assert_eq!(torus.neighbours(a), near.collect::<Vec<_>>(), "{height} by {width}");
        }
    }
}

#[test]
fn every_possible_degree_gives_a_simple_regular_graph() {
    let sizes = (1..=14).chain([61]).flat_map(|n| (0..n).map(move |k| (n, k)));
    for (n, k) in sizes.filter(|(n, k)| n * k % 2 == 0) {
        for seed in 0..10 {
            let network = Network::random_regular(n, k, seed).unwrap();
            for (node, row) in rows(&network).into_iter().enumerate() {
                assert!(row.len() == k && row.is_sorted_by(|a, b| a < b), "{n}, {k}, {seed}");
                assert!(row.iter().all(|&other| network.link(other as usize, node).is_some()));
                assert_eq!(network.link(node, node), None);
            }
        }
    }
}

#[test]
fn a_seed_fixes_the_random_graph() {
    let targets = |seed| Network::random_regular(8, 3, seed).unwrap().targets().to_vec();
    assert_eq!(targets(1)[..6], [1, 2, 4, 0, 3, 6]);
    assert_ne!(targets(1), targets(2));
}

#[test]
fn impossible_sizes_are_refused() {
    use NetworkError::{Empty, ImpossibleDegree, TooManyLinks, TooManyNodes};
    for (result, error) in [
        (Network::ring(0), Empty),
        (Network::random_regular(0, 0, 0), Empty),
        (Network::star(10_000_001), TooManyNodes),
        (Network::torus(usize::MAX, 2), TooManyNodes),
        (Network::complete(7072), TooManyLinks),
        (Network::random_regular(5, 3, 0), ImpossibleDegree { nodes: 5, degree: 3 }),
        (Network::random_regular(4, 4, 0), ImpossibleDegree { nodes: 4, degree: 4 }),
    ] {
        assert_eq!(result.unwrap_err(), error);
    }
}

const GRAPHML: &str = r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="w" for="edge" attr.name="weight"><default>2</default></key>
  <key id="u" for="node" attr.name="up" attr.type="boolean"/>
  <graph edgedefault="undirected">
    <edge source="7" target="3"><data key="w">1.5</data></edge>
    <node id="7"><data key="u">true</data></node> <node id="3"/> <node id="5"/>
    <edge source="5" target="3"/>
  </graph>
</graphml>"#;

const GML: &str = r#"# Labels repeat.
graph [
  node [ id 7 label "a [b]" graphics [ x 1 ] ] node [ id 3 label "a [b]" ] node [ id 5 ]
  edge [ source 7 target 3 weight 1.5 ]
  edge [ source 5 target 3 weight 2 ]
]"#;

#[test]
fn every_format_gives_the_same_network() {
    for (name, content) in [
        ("net.GraphML", GRAPHML),
        ("net.gml", GML),
        ("net.edges", "% links\n7\t3\t1.5\n  5   3 2 # slow\n3 7 1.5\n5 5 9\n"),
        ("net.txt", "7 3 1,5\n5 3 2,0\n"),
        ("net.txt", "# from to cost weight\n7 3 0 1.5\n5 3 0 2\n"),
        ("net.csv", "7,3,1.5\n5,3,2\n"),
        ("net.CSV", "Our links\nSource;Target;Note;Weight\n7;3;a b;1,5\n5;3;;2\n"),
    ] {
        let network = read(name, content).unwrap();
        assert_eq!([0, 1, 2].map(|node| network.id(node)), ["7", "3", "5"], "{content}");
        assert_eq!(network.targets(), [1, 0, 2, 1], "{content}");
        assert_eq!(network.link_attribute("weight"), Ok(vec![1.5, 1.5, 2.0, 2.0]), "{content}");
    }
}

#[test]
fn a_link_between_source_and_target_is_no_header() {
    let network = read("flow.txt", "source a\nsource target\na target\n").unwrap();
    assert_eq!(rows(&network), [[1, 2], [0, 2], [0, 1]]);
}

#[test]
fn directed_files_keep_attributes_by_direction() {
    let gml = GML.replace("graph [", "graph [ directed 1 edge [ source 3 target 7 weight 4 ]");
    let back = r#""directed"><edge source="3" target="7"><data key="w">4</data></edge>"#;
    let graphml = GRAPHML.replace(r#""undirected">"#, back);
    for network in [read("net.gml", &gml), read("net.graphml", &graphml)] {
        assert_eq!(network.unwrap().link_attribute("weight"), Ok(vec![1.5, 4.0, 2.0, 2.0]));
    }
}

#[test]
fn attributes_are_judged_when_asked_for() {
    assert_eq!(shown(read("net.xml", GRAPHML).unwrap().node_attribute("up")), "[1.0, NaN, NaN]");
    let network = read("net.csv", "from,to,delay,cost,kind\na,b,1,5,fibre\nb,a,2,5,\n").unwrap();
    assert_eq!(network.link_attribute("cost"), Ok(vec![5.0, 5.0]));
    let error = |name| network.link_attribute(name).unwrap_err();
    assert!(matches!(error("kind"), NetworkError::NotANumber(at) if at.line == Some(2)));
    assert!(matches!(error("delay"), NetworkError::Disagreement(at) if at.line == Some(3)));
    assert!(error("delay").to_string().contains("the link from `b` to `a`"));
    assert!(matches!(error("dealy"), NetworkError::UnknownAttribute { .. }));
    assert!(error("dealy").to_string().ends_with("did you mean `delay`?"));
}

#[test]
fn broken_files_are_refused_at_their_line() {
    let deep = format!("<graph>{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000));
    for (name, content, line, words) in [
        ("a.gml", GML.replace("source 5", "source 6"), 5, "no node has the id `6`"),
        ("a.gml", GML.replace("id 5", "id 7"), 3, "node `7` is already on line 3"),
        ("a.gml", GML.replace("source 5", ""), 5, "no `source`"),
        ("a.gml", GML.replace("2 ]", "2"), 2, "never closed"),
        ("a.gml", "a [ ".repeat(100_000), 1, "64 deep"),
        ("a.xml", GRAPHML.replace("</edge>", "</egde>"), 5, "invalid XML"),
        ("a.xml", GRAPHML.replace("</graphml>", ""), 8, "invalid XML"),
        ("a.xml", GRAPHML.replace("key=\"u\"", "key=\"v\""), 6, "`v` is not declared"),
        ("a.xml", GRAPHML.replace("<node id=\"5\"/>", "<graph/>"), 6, "second graph"),
        ("a.xml", format!("<graphml>{deep}</graph></graphml>"), 1, "64 deep"),
        ("a.txt", "1 2\n3\n".into(), 2, "`3` is not a link"),
        ("a.txt", "left right\n1 2\n".into(), 1, "looks like a heading"),
        ("a.csv", "target,source\na,b\n".into(), 1, "looks like a heading"),
    ] {
        assert_refused(read(name, &content), line, words);
    }
    assert!(read("a.png", "1 2").unwrap_err().message.contains("extension"));
}

#[test]
fn joined_files_add_node_and_link_attributes() {
    let mut star = Network::star(3).unwrap();
    join(&mut star, "Speeds\nid;Speed\n3;0,5\n1.0;2\n").unwrap();
    assert_eq!(shown(star.node_attribute("speed")), "[2.0, NaN, 0.5]");
    join(&mut star, "from,to,delay\n1,2,4\n2,1,5\n3,1,6\n").unwrap();
    assert_eq!(star.link_attribute("delay"), Ok(vec![4.0, 6.0, 5.0, 6.0]));

    let mut named = read("net.gml", GML).unwrap();
    join(&mut named, "node,speed\n5,1\n7,n/a\n").unwrap();
    assert_eq!(shown(named.node_attribute("speed")), "[NaN, NaN, 1.0]");
}

#[test]
fn a_faulty_join_changes_nothing() {
    let mut star = Network::star(3).unwrap();
    for (content, line, words) in [
        ("id,x\n0,1\n1,1\n", 2, "no node has the id `0`; use the numbers 1 to 3"),
        ("id,x\nhub,fast\n1,1\n", 2, "no node has the id `hub`"),
        ("id,x\n1,1\n1,1\n", 3, "node `1` is already on line 2"),
        ("1,5\n2,6\n", 1, "header"),
        ("source,target,x\n2,3,1\n", 2, "from `2` to `3` is not in the graph"),
        ("source,target,x\n1,2,1\n1,2,1\n", 3, "already on line 2"),
    ] {
        assert_refused(join(&mut star, content), line, words);
    }
    assert!(star.node_attribute("x").is_err() && star.link_attribute("x").is_err());
}

#[test]
fn topology_zoo_files_are_read_when_present() {
    let Some(folder) = topology_zoo() else { return };
    for (name, nodes, links) in
        [("Abilene.graphml", 11, 14), ("Geant2012.graphml", 40, 61), ("Cogentco.gml", 197, 243)]
    {
        let network = Network::read(&folder.join(name)).unwrap();
        assert_eq!((network.node_count(), network.targets().len()), (nodes, 2 * links), "{name}");
        assert!(network.node_attribute("Latitude").unwrap()[0] > 40.0, "{name}");
    }
}
