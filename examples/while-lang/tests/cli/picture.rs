//! The SVG format.

use expect_test::expect_file;
use roxmltree::{Document, Node};

use crate::run::{in_package, output};

#[test]
fn the_picture_in_the_manual_is_current() {
    let picture = output(&["analyze", "--format=svg", "programs/braces.while"], "");
    expect_file![in_package("../../docs/flow.svg")].assert_eq(&picture);
}

#[test]
fn text_is_escaped() {
    let picture = output(&["analyze", "--format=svg", "-"], "while a' < b or a' >= b do skip");
    let document = Document::parse(&picture).unwrap();
    assert!(document.descendants().any(|node| node.text() == Some("[a' < b or a' >= b]")));
}

/// Checks that `picture` has just these edges, each from its block to its block and through none.
pub fn check_geometry(picture: &str, flow: &[(usize, usize)]) {
    let document = Document::parse(picture).unwrap();
    let named = |prefix| {
        document
            .descendants()
            .filter_map(move |node| Some((node.attribute("id")?.strip_prefix(prefix)?, node)))
    };
    let cards: Vec<Area> = named("block-").map(|(_, node)| Area::of_card(node)).collect();
    for (index, card) in cards.iter().enumerate() {
        assert!(
            !cards[..index].iter().any(|other| card.overlaps(other)),
            "block {} covers another",
            index + 1
        );
    }

    let mut drawn = Vec::new();
    for (name, node) in named("edge-") {
        let points = corners(node.attribute("d").unwrap());
        for piece in points.windows(2) {
            assert!(
                !cards.iter().any(|card| card.overlaps(&Area::between(piece[0], piece[1]))),
                "{name} crosses a block"
            );
        }
        let (from, to) = name.split_once('-').unwrap();
        if let (Ok(from), Ok(to)) = (from.parse::<usize>(), to.parse::<usize>()) {
            assert!(
                cards[from - 1].holds(points[0]) && cards[to - 1].holds(points[points.len() - 1]),
                "{name} is loose"
            );
            drawn.push((from, to));
        }
    }
    assert_eq!(drawn, flow);
}

type Point = [usize; 2];

struct Area {
    least: Point,
    most: Point,
}

impl Area {
    fn of_card(group: Node<'_, '_>) -> Self {
        let (x, y) = group.attribute("transform").unwrap()["translate(".len()..]
            .trim_end_matches(')')
            .split_once(' ')
            .unwrap();
        let frame = group.first_element_child().unwrap();
        let [x, y, width, height] =
            [x, y, frame.attribute("width").unwrap(), frame.attribute("height").unwrap()]
                .map(|number| number.parse::<usize>().unwrap());
        Self { least: [x, y], most: [x + width, y + height] }
    }

    fn between(a: Point, b: Point) -> Self {
        Self { least: [0, 1].map(|axis| a[axis].min(b[axis])), most: [0, 1].map(|axis| a[axis].max(b[axis])) }
    }

    /// Touching does not count.
    fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.least[axis] < other.most[axis] && other.least[axis] < self.most[axis])
    }

    fn holds(&self, point: Point) -> bool {
        (0..2).all(|axis| (self.least[axis]..=self.most[axis]).contains(&point[axis]))
    }
}

/// The points of a path of one `M` and then `H`s and `V`s.
fn corners(path: &str) -> Vec<Point> {
    let mut numbers = path[1..].split([' ', 'H', 'V']).map(|number| number.parse().unwrap());
    let mut point = [numbers.next().unwrap(), numbers.next().unwrap()];
    let mut points = vec![point];
    for (direction, to) in path.matches(['H', 'V']).zip(numbers) {
        point[usize::from(direction == "V")] = to;
        points.push(point);
    }
    points
}
