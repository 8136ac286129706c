//! Seeded random programs, before and after optimisation, against the model's own way of running them.

use std::collections::BTreeMap;

use ag_runtime::Symbol;
use while_lang::ast::Program;
use while_lang::interpreter::{Failure, run};
use while_lang::sets::Map;
use while_lang::syntax::parse;

use super::model::{Model, NAMES, NUMBERS, State, Stop};
use super::optimized;

const PROGRAMS: u64 = 600;
const STEPS: u64 = 500;

fn outcome(program: &Program, values: [i64; 4], steps: u64) -> Result<[i64; 4], Stop> {
    let names = NAMES.map(Symbol::from);
    match run(program, &Vec::from_iter(names.into_iter().zip(values)), steps) {
        Ok(state) => Ok(names.map(|name| state[&name])),
        Err(Failure::DivisionByZero { .. }) => Err(Stop::DivisionByZero),
        Err(Failure::OutOfSteps { .. }) => Err(Stop::OutOfSteps),
    }
}

#[test]
fn optimised_programs_behave_as_the_originals_do() {
    let mut rng = fastrand::Rng::with_seed(0);
    let (mut shrunk, mut ended, mut failed, mut looped) = (0, 0, 0, 0);
    for seed in 0..PROGRAMS {
        let mut model = Model::new(seed);
        let (text, meaning) = model.sequence(1 + seed as u32 % 3);
        let (better, _) = optimized(&text);
        assert_eq!(optimized(&better), (better.clone(), 0), "{text}");
        let [(old_tree, old), (new_tree, new)] = [&text, &better].map(|text| parse(text).unwrap());
        let (old, new) = (&old_tree[old], &new_tree[new]);
        assert_eq!(new.errors(), [], "{text}");
        shrunk += u64::from(new.blocks().len() < old.blocks().len());

        for _ in 0..6 {
            let values = NAMES.map(|_| rng.choice(NUMBERS).unwrap());
            let mut state = State { values, steps_left: STEPS };
            let expected = meaning(&mut state).map(|()| state.values);
            assert_eq!(outcome(old, values, STEPS), expected, "{text} from {values:?}");
            // Loops are kept, so a step of the new program stands for at most one of each old block.
            let (count, steps) = match expected {
                Ok(_) => (&mut ended, STEPS),
                Err(Stop::DivisionByZero) => (&mut failed, STEPS),
                Err(Stop::OutOfSteps) => (&mut looped, STEPS / model.blocks - 1),
            };
            *count += 1;
            assert_eq!(outcome(new, values, steps), expected, "{text} from {values:?} became\n{better}");
        }
    }
    assert!(shrunk > PROGRAMS / 2, "{shrunk}");
    assert!(ended > 2 * PROGRAMS && failed.min(looped) > PROGRAMS / 2, "{ended} {failed} {looped}");
}

#[test]
fn shared_maps_agree_with_plain_ones() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut pool = vec![(Map::EMPTY, BTreeMap::new()); 6];
    for _ in 0..20_000 {
        let [(mut map, mut plain), (other, other_plain)] = [(); 2].map(|()| pool[rng.usize(..6)].clone());
        assert_eq!(map == other, plain == other_plain);
        if rng.u8(..4) == 0 {
            map = map.common(&other);
            plain.retain(|key, value| other_plain.get(key) == Some(value));
        } else {
            let (key, value) = (rng.usize(..12), rng.choice([None, Some(1), Some(1), Some(2)]).unwrap());
            map = map.with(key, value);
            plain.remove(&key);
            plain.extend(value.map(|value| (key, value)));
        }
        assert!((0..12).all(|key| map.get(key) == plain.get(&key).copied()));
        pool[rng.usize(..6)] = (map, plain);
    }
}
