//! Which inherited equation serves each place, and which nodes a collection has to visit.

use std::collections::BTreeMap;

use crate::model::{ClassId, Classes, ComponentId, Family, Model};
use crate::syntax::grammar::Count;

/// Where a climb towards the root ends, and where it looks for a shortcut. Both are sets of places.
pub struct Route {
    pub stops: Vec<u16>,
    pub pauses: Vec<u16>,
}

impl Route {
    fn new(stops: impl IntoIterator<Item = u16>, lists: &[u16]) -> Self {
        let stops: Vec<u16> = std::iter::once(0).chain(stops).collect();
        Self { pauses: [&stops, lists].concat(), stops }
    }
}

pub(super) fn list_places(classes: &Classes) -> Vec<u16> {
    places(classes, Classes::TOP)
        .filter(|&(.., count)| count == Count::List)
        .map(|(place, ..)| place)
        .collect()
}

/// The places in the concrete classes at or below `class`.
fn places(classes: &Classes, class: ClassId) -> impl Iterator<Item = (u16, ComponentId, Count)> {
    classes.concrete(class).flat_map(move |host| {
        classes
            .edges(host)
            .map(move |(component, count, _)| (classes.place(host, component), component, count))
    })
}

/// How an inherited attribute finds its equation.
pub struct Inheritance {
    pub route: Route,
    pub edges: Vec<Edge>,
}

/// An equation, and the places that it serves.
pub struct Edge {
    pub equation: usize,
    pub places: Vec<u16>,
    /// For `*(index)`, the position of each place's component among the children of its class.
    pub positions: Vec<usize>,
}

impl Inheritance {
    pub(super) fn new(model: &Model<'_>, family: &Family, lists: &[u16]) -> Self {
        let classes = &model.classes;
        let edge = |&equation: &usize| {
            let mut served: Vec<(u16, usize)> = (model.equations[equation].serves.iter())
                .map(|&(host, component)| {
                    (
                        classes.place(host, component),
                        classes.edges(host).take_while(|it| it.0 != component).count(),
                    )
                })
                .collect();
            served.sort_unstable();
            let (places, positions) = served.into_iter().unzip();
            Edge { equation, places, positions }
        };
        let edges: Vec<Edge> =
            family.equations.iter().map(edge).filter(|edge| !edge.places.is_empty()).collect();
        Self { route: Route::new(edges.iter().flat_map(|edge| edge.places.clone()), lists), edges }
    }
}

/// How a collection finds its contributions.
pub struct Gathering {
    /// What the walk does at each kind of contributor.
    pub visits: Vec<Visit>,
    /// The types that can have a contributor at or below them.
    pub entered: Vec<ClassId>,
    pub helpers: Helpers,
    /// The way up from a target: to a child of the declared root class, or else to the top of the tree.
    pub route: Route,
    /// With no root class declared, the classes that the top of the tree may have; if none, any.
    pub tops: Vec<ClassId>,
}

/// The other units of a collection, by role.
#[derive(Clone, Copy, Default)]
pub struct Helpers {
    /// Without one, the walk starts at the node asked and adds values as it goes.
    pub survey: Option<usize>,
    pub contributors: Option<usize>,
    pub values: Option<usize>,
}

pub struct Visit {
    /// The numbers of the concrete classes that are visited this way.
    pub numbers: Vec<u16>,
    /// The contributions that opt NTAs in, and the others.
    pub ntas: Vec<usize>,
    pub contributions: Vec<usize>,
}

impl Gathering {
    pub(super) fn new(
        model: &Model<'_>,
        contributions: &[usize],
        root: Option<ClassId>,
        helpers: Helpers,
        lists: &[u16],
    ) -> Self {
        let classes = &model.classes;
        let made_by = |class: ClassId| {
            contributions.iter().copied().filter(move |&id| {
                let contribution = &model.contributions[id];
                classes.is_a(class, contribution.written.class)
                    && contribution.nta.is_none_or(|nta| classes[class].computed.contains(&nta))
            })
        };
        // By class: whether a node of it can be a contributor or have one below it.
        let mut matters = vec![false; classes.ids().count()];
        let mut is_growing = true;
        let mut waiting: Vec<ClassId> = classes.concrete(Classes::TOP).collect();
        while std::mem::take(&mut is_growing) {
            waiting.retain(|&class| {
                let it_does = made_by(class).next().is_some()
                    || classes.children(class).any(|(.., child)| matters[child.0]);
                if it_does {
                    classes[class].supertypes.iter().for_each(|above| matters[above.0] = true);
                    is_growing = true;
                }
                !it_does
            });
        }

        let mut visits = BTreeMap::<Vec<usize>, Vec<u16>>::new();
        for class in classes.concrete(Classes::TOP) {
            visits.entry(made_by(class).collect()).or_default().push(classes.number(class));
        }
        let visit = |(made, numbers): (Vec<usize>, _)| {
            let (ntas, contributions) =
                made.into_iter().partition(|&id| model.contributions[id].nta.is_some());
            Visit { numbers, ntas, contributions }
        };
        let visits = visits.into_iter().filter(|(made, _)| !made.is_empty()).map(visit).collect();
        let entered = classes.ids().filter(|class| matters[class.0]).collect();
        let stops = root.into_iter().flat_map(|root| places(classes, root)).map(|(place, ..)| place);
        let tops = if root.is_some() { Vec::new() } else { model.roots.clone() };
        Self { visits, entered, helpers, route: Route::new(stops, lists), tops }
    }
}
